"""A baseline fails no build for a fault that it knows, wherever a template or a list takes that."""

from tests.processors.site_audit.sites import IMAGE
from tests.reports.test_baseline import KNOWN, UPDATE, entries
from tests.site import page


def test_a_link_on_many_pages_is_accepted_on_any(serve, spidey, tmp_path):
    site = serve({"/": page("/a", "/b", "/gone"), "/a": page("/gone"), "/b": page("/gone")})
    (tmp_path / "known.txt").write_text("/ -> /gone  # In the footer.\n")
    spidey.check(site.url(), *UPDATE)
    assert entries(tmp_path / "known.txt") == ["* -> /gone  # In the footer."]
    site.routes |= {"/a": page("/gone", "/new"), "/new": page("/gone")}
    run = spidey.check(site.url(), *KNOWN)
    assert (run.code, run.json("run.json")["stale"]) == (0, [])
    assert spidey.check(site.url(), *KNOWN, "--exclude", "gone").json("run.json")["stale"] == []
    site.routes["/gone"] = "back"
    assert spidey.check(site.url(), *KNOWN).json("run.json")["stale"] == ["* -> /gone"]


def test_an_excerpt_may_move_to_the_next_list_page(serve, spidey, tmp_path):
    site = serve({"/": page("/post", "/gone"), "/post": page("/gone")})
    spidey.check(site.url(), *UPDATE)
    site.routes |= {"/": page("/page/2"), "/page/2": page("/post", "/gone")}
    run = spidey.check(site.url(), *KNOWN)
    assert (run.code, run.json("run.json")["stale"]) == (0, [])
    spidey.check(site.url(), *UPDATE)
    assert entries(tmp_path / "known.txt") == ["/page/2 -> /gone", "/post -> /gone"]


def test_a_mistyped_link_makes_no_entry_behind_it_stale(serve, spidey):
    site = serve({"/": page("/guide"), "/guide": page("/gone")})
    spidey.check(site.url(), *UPDATE)
    site.routes["/"] = page("/giude")
    assert spidey.check(site.url(), *KNOWN).json("run.json")["stale"] == []


def test_notices_are_accepted_so_that_a_strict_audit_gates_new_ones(serve, spidey, tmp_path):
    def audit(*options):
        return spidey.reporting("audit", site.url(), "--strict", *options)

    logo = "<img src=/logo.gif>"
    site = serve({"/": page("/a", text=f"<title>Home</title>{logo}Home"), "/a": f"{logo}A", "/logo.gif": IMAGE})
    assert (audit().code, audit(*UPDATE).code) == (3, 0)
    assert entries(tmp_path / "known.txt") == ["/a -> notice:missing-title", "/logo.gif -> notice:missing-alt"]
    site.routes |= {"/a": page("/b", text=f"{logo}A"), "/b": f"<title>B</title>{logo}B"}
    assert audit(*KNOWN).code == 0
    assert spidey.check(site.url(), *KNOWN).json("run.json")["stale"] == []
    site.routes["/b"] = f"{logo}B"
    failed = audit(*KNOWN)
    assert (failed.code, f"first: {site.url('/b')}" in failed.out) == (3, True)
    site.routes["/a"] = f"<title>A</title>{logo}A"
    assert audit(*KNOWN).json("run.json")["stale"] == ["/a -> notice:missing-title"]
