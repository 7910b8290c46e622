from tests.site import page


def places(spidey, site):
    return [(each["text"], each["line"]) for found in spidey.check(site.url()).findings for each in found["referrers"]]


def test_one_request_one_finding_and_every_referrer(serve, spidey):
    routes = {f"/{n}": "\n" * n + f'<a href="/gone">from {n}</a>' for n in (1, 2, 3)}
    site = serve({"/": page(*routes), **routes})
    alike = {"href": "/gone", "column": 1, "element": None, "source": None}
    referrers = [{"page": site.url(f"/{n}"), "text": f"from {n}", "line": n + 1, **alike} for n in (1, 2, 3)]
    assert spidey.check(site.url()).findings == [
        {
            "url": site.url("/gone"),
            "verdict": "broken",
            "kind": "not-found",
            "status": 404,
            "error": None,
            "suggestion": None,
            "referrers": referrers,
        }
    ]
    assert site.paths.count("/gone") == 1


def test_lines_are_those_of_the_source(serve, spidey):
    source = (
        '<!-- <a href="/gone">comment</a> -->\r\n'
        "<script>document.write('<a href=\"/gone\">script</a>')</script>\r"
        '<textarea><a href="/gone">field</a></textarea>\n'
        "<A\nHREF=/gone>upper</A>\n"
        '<table><tr><td><a href="/gone">cell</a></td></tr>\n<a href="/gone">moved out</a></table>\n'
        '<a href="/gone">twice</a><a href="/gone">twice</a>\n'
        '<p><a href="/gone">left open<p>cloned</a>\n'
    )
    found = sorted(places(spidey, serve({"/": source})), key=lambda place: place[1])
    assert found == [("upper", 4), ("cell", 6), ("moved out", 7), ("twice", 8), ("twice", 8), ("left open", 9)]


def test_every_kind_of_link_has_a_line(serve, spidey):
    tags = [
        '<a href="/gone"></a>',
        '<link rel="stylesheet" href="/gone">',
        '<script src="/gone"></script>',
        '<iframe title="a > b" src="/gone"></iframe>',
        f'<embed data-state="{"x" * 5000}" src="/gone">',
        '<audio/src="/gone"></audio>',
        '<area href="/gone">',
        '<source srcset="/gone 2x">',
        '<video poster="/gone"></video>',
        '<object data="/gone"></object>',
        '<meta http-equiv="refresh" content="9; url=/gone">',
    ]
    assert [line for _, line in places(spidey, serve({"/": "\n".join(tags)}))] == list(range(1, len(tags) + 1))


def test_link_text_is_what_a_reader_sees(serve, spidey):
    contents = {
        " the\n <b>old</b>er  guide ": "the older guide",
        '<img alt="logo">': "logo",
        "two<br>lines": "two lines",
        "<div>Title</div><div>Summary</div>": "Title Summary",
        "<svg><style>.a{fill:red}</style></svg>Home<script>track()</script>": "Home",
        "x" * 1000: "x" * 200,
    }
    source = "".join(f'<a href="/gone">{each}</a>' for each in contents) + '<a href="/gone" aria-label="menu"></a>'
    assert [text for text, _ in places(spidey, serve({"/": source}))] == [*contents.values(), "menu"]


def test_checking_links_changes_no_other_result(serve, spidey):
    source = '<title>a <a b></title><textarea><img src=x></textarea><xmp><a\nhref></xmp><a href="/q?<a b>">un<b>tie'
    site = serve({"/": source})
    plain = spidey.crawl(site.url(), "--processors", "word-counter").report
    checked = spidey.check(site.url(), "--processors", "word-counter").report
    assert (checked["pages"], checked["results"]["word-counter"]) == (plain["pages"], plain["results"]["word-counter"])
