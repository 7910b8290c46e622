import json
import subprocess

import pytest

from tests.news.feeds.documents import article, prose, rss
from tests.pages import MEMORY_HOG
from tests.site import Reply

pytestmark = pytest.mark.capped


def poll(spidey, *urls):
    """Return the summary of a round, and each entry's content by its title."""
    (spidey.folder / "feeds.json").write_text(json.dumps({"parsers": urls}))
    summary = spidey("feeds", "poll", "--once", "--config", "feeds.json").out
    entries = map(json.loads, spidey("feeds", "export").out.splitlines())
    return summary, {entry["title"]: entry["content"] for entry in entries}


def test_an_entry_over_a_cap_is_stripped_of_its_tags_and_the_others_are_parsed(serve, spidey):
    # The parser opens each <b> again in every paragraph.
    hog = "<p>" + "".join(f"<b a={number}>" for number in range(30)) + "<p>x" * 120_000
    items = "".join(
        f"<item><title>{title}</title><description><![CDATA[<script>code</script>{html}]]></description></item>"
        for title, html in (("bad", hog), ("good", "<p>One<p>Two"))
    )
    site = serve({"/rss": Reply(f"<rss><channel>{items}</channel></rss>")})
    _, contents = poll(spidey, site.url("/rss"))
    assert contents["good"] == "One\n\nTwo"
    assert contents["bad"].split(" ") == ["code"] + ["x"] * 120_000


def test_an_article_over_a_cap_fails_alone(serve, spidey):
    site = serve({"/bad": MEMORY_HOG, "/good": article(prose("ships"))})
    site.routes["/rss"] = rss(
        *({"title": name, "link": f"/{name}", "description": "Teaser"} for name in ("bad", "good"))
    )
    summary, contents = poll(spidey, site.url("/rss"))
    assert "Articles fetched: 1, failed: 1." in summary
    assert contents["bad"] == "Teaser"
    assert prose("ships") in contents["good"]


def test_an_unchanged_round_starts_no_process(serve, spidey, monkeypatch):
    teaser = {"title": "gone", "link": "/gone", "description": "Teaser"}
    site = serve({"/tagged": rss(teaser, ETag='"1"'), "/untagged": rss(teaser), "/gone": Reply(status=404)})
    urls = site.url("/tagged"), site.url("/untagged")
    started, popen = [], subprocess.Popen

    def watched_popen(command, **options):
        started.append(command)
        return popen(command, **options)

    monkeypatch.setattr(subprocess, "Popen", watched_popen)
    poll(spidey, *urls)
    assert started
    started.clear()
    summary, _ = poll(spidey, *urls)
    assert "2 feeds polled, 0 failed" in summary
    assert not started
