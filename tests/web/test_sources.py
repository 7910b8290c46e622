"""Crawls of folders and sitemaps, as the web page shows them."""

from tests.site import Reply
from tests.support import write_files


def test_a_folder_check_can_be_looked_through(server, spidey_process):
    write_files(spidey_process.folder, {"site/index.html": "<a href=gone.html>"})
    assert spidey_process("check", "site", "--crawl-id", "disk").code == 3
    assert "site/index.html:1" in server.get("/crawls/disk").text
    assert "index.html" in server.get("/crawls/disk/tree").text
    assert ">site/<" in server.get("/").text


def test_the_tree_has_the_pages_that_only_a_sitemap_lists(server, serve, spidey_process):
    site = serve({"/": "Home", "/orphan": "Alone"})
    site.routes["/sitemap.xml"] = Reply(site.url("/orphan"), content_type="text/plain")
    assert spidey_process("crawl", site.url(), "--sitemap", "auto", "--crawl-id", "listed").code == 0
    tree = server.get("/crawls/listed/tree").text
    assert "/orphan" in tree
    assert "robots.txt" not in tree
