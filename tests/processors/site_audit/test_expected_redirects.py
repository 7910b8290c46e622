import pytest

from spidey_project import UsageError
from spidey_project.options.inputs import build_config
from tests.processors.site_audit.sites import audit, html, table
from tests.site import Reply, redirect


def test_each_old_url_must_end_at_its_new_one(serve, spidey, tmp_path):
    stranger = serve({"/x": "X"}, host="127.0.0.3")
    shop = serve({"/a": redirect("/b"), "/b": html("Shop", "/never"), "/c": "C"}, host="127.0.0.2")
    site = serve({"/": html("Home", "/linked"), "/new": html("New", "/never"), "/stays": "Here", "/same": "Same"})
    site.routes |= {
        "/good": redirect("/new#part"),
        "/away": redirect(shop.url("/a")),
        "/linked": redirect(shop.url("/c")),
        "/astray": redirect("/stays"),
        "/abroad": redirect(stranger.url("/x")),
        "/loop": redirect("/loop"),
        "/dead-end": redirect("/404"),
        "/locked": Reply(status=403),
    }
    rows = ["Old,New", "/good,/new", f"/away,{shop.url('/b')}", f"/linked,{shop.url('/c')}", "/same,/same"]
    rows += [f"{old},/new" for old in ("/astray", "/abroad", "/loop", "/stays", "/lost", "/locked")]
    (tmp_path / "moves.csv").write_text("\n".join([*rows, "/dead-end,/404"]))
    run = audit(spidey, site.url(), "--expect-redirects", "moves.csv", "--no-check-external")
    found = {each["url"].removeprefix(site.origin): (each["verdict"], each["kind"]) for each in run.findings}
    assert found == {
        **dict.fromkeys(("/astray", "/abroad", "/loop", "/stays", "/lost"), ("broken", "wrong-redirect")),
        "/locked": ("unverified", "forbidden"),
        "/dead-end": ("broken", "not-found"),
    }
    assert run.code == 3
    assert f"should end at {site.url('/new')} and ends at {site.url('/stays')}" in run.out
    assert list(run.pages) == ["/", "/linked"]
    assert {"start": site.url("/away"), "end": shop.url("/b"), "hops": "2", "status": "200"} in table(
        run, "redirects.csv"
    )
    assert stranger.hits == []
    assert sorted(shop.paths) == ["/a", "/b", "/c"]
    assert len(site.paths) == len(set(site.paths))


def test_check_takes_them_too_and_sees_one_fixed(serve, spidey):
    site = serve({"/": html("Home"), "/new": "New"})
    options = (site.url(), "--expect-redirect", "/old /new")
    assert spidey.check(*options).code == 3
    site.routes["/old"] = redirect("/new")
    mended = spidey.check(*options)
    assert mended.code == 0
    assert mended.json("changes.json")["links"]["fixed"] == [site.url("/old")]


def read(tmp_path, content):
    (tmp_path / "moves.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return build_config({"url": "https://site.test/docs/", "expect_redirects": tmp_path / "moves.csv"})


@pytest.mark.parametrize(
    "content",
    [
        '"/a,1",/ü\n/b,https://new.test/',
        '```csv\n"/a,1",/u\u0308\n/b,https://new.test/\n```',
        "\ufeffOld URL;New URL;Note\r\n/a,1;/ü;first\r\n;;\r\n/b ; new.test/ ;\r\n",
        "sep=;\nMoves for May\n\nNo;To;From\n1;/ü;/a,1\n2;https://new.test;/b\n",
        "new_url\told_url\n/ü\t/a,1\nhttps://new.test/\t/b\n".encode("utf-16"),
        "# ours\n/a,1   /ü\n#/c /d\n/b https://new.test/\n/b https://new.test/\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    assert read(tmp_path, content).expected_redirects == {
        "https://site.test/a,1": "https://site.test/%C3%BC",
        "https://site.test/b": "https://new.test/",
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("old,new\n", "lists no redirect"),
        ("/a\n/b\n", "line 1: expected an old and a new URL"),
        ("/a,/b\n/c,\n", "line 2: expected the new URL"),
        ("a.html,b.html\n/c,/d\n", "line 1: expected the old URL"),
        ("/a,/b\n/a,/c\n", "line 2: https://site.test/a is expected at https://site.test/b already"),
        ("/a,/b,/c\n", "head two of them"),
        ("/a,http://[\n", "line 1: 'http://[' is not a valid URL"),
        ("/a,https://me:secret@site.test/\n", "no user or password"),
        (b"PK\x03\x04\x14\x00\x06\x00", "save the file as"),
        pytest.param("/a,/b\n" * 1_400_000, "over 8,000,000 characters", id="too-large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, content, message):
    with pytest.raises(UsageError) as raised:
        read(tmp_path, content)
    assert message in str(raised.value)
