from tests.news.feeds.documents import rss
from tests.site import Reply


def test_the_page_shows_titles_and_health_as_text(start_server, serve, spidey_process, tmp_path):
    server = start_server("--no-poll")
    feed = rss({"title": "Talks", "link": "/gone", "description": "Teaser"}).body
    site = serve({"/rss": Reply(feed.replace("<channel>", "<channel><title>&lt;script&gt; news</title>"))})
    (tmp_path / "feeds.txt").write_text(f"{site.url('/rss')}\n{site.url('/dead')}")
    spidey_process("feeds", "add", "feeds.txt")
    assert server.get("/feeds").text.count(">new<") == 2
    spidey_process("feeds", "poll", "--once")
    page = server.get("/feeds").text
    for part in (
        "&lt;script&gt; news",
        "answered 404, since 2",
        "Nothing polls these feeds",
        f"1 article failed, last {site.url('/gone')}",
    ):
        assert part in page
