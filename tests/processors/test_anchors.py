from tests.site import Reply, page, redirect


def test_fragments_that_a_browser_finds_or_does_not_look_for(serve, spidey):
    fragments = ["", "top", "TOP", ":~:text=hi", "!/route", "/route", "caf%C3%A9", "café", "old", "a b", "50%25"]
    fragments += ["old:~:text=hi", "100%", "<a b>"]
    targets = '<p id="café"><a name="old"></a><p id="a b"><p id="50%25"><p id="100%"><p id="<a b>">'
    site = serve({"/": page(*(f"#{each}" for each in fragments), text=targets)})
    assert spidey.check(site.url()).findings == []


def test_a_missing_anchor_keeps_its_fragment(serve, spidey):
    links = ["/a#here", "/a#Here", "/a#field", "/old#here", "/old#nope", "#own"]
    site = serve({"/": page(*links), "/a": '<p id="here"><input name="field">', "/old": redirect("/a")})
    run = spidey.check(site.url())
    missing = ["/a#Here", "/a#field", "/old#nope", "/#own"]
    assert [(each["url"], each["kind"]) for each in run.findings] == [(site.url(x), "missing-anchor") for x in missing]
    assert run.code == 3
    assert spidey.check(site.url(), "--no-check-anchors").findings == []


def test_only_html_pages_in_scope_have_their_anchors_checked(serve, spidey):
    other = serve({"/": "no anchors"}, host="127.0.0.2")
    site = serve({"/a.pdf": Reply(content_type="application/pdf"), "/old": redirect("/#own")})
    site.routes["/"] = page("/a.pdf#page=2", other.url("/#x"), "/old#replaced", text='<p id="own">')
    assert spidey.check(site.url()).findings == []


def test_a_dead_page_is_one_finding_whatever_the_fragments(serve, spidey):
    site = serve({"/": page("/gone#a", "/gone#b")})
    [finding] = spidey.check(site.url()).findings
    assert (finding["url"], finding["kind"], len(finding["referrers"])) == (site.url("/gone"), "not-found", 2)
