import json
from codecs import BOM_UTF8

from spidey_project.processors.site_audit import sitemap
from tests.engine.cluster.conftest import Cluster
from tests.processors.site_audit.sites import IMAGE, audit, files, html, locations, notices, plant, table
from tests.site import Reply, redirect
from tests.support import wait_until, write_files


def test_the_tables(serve, spidey):
    home = (
        '<html lang="de"><svg><title>Icon</title></svg><title> =HYPERLINK("x"),\n Größe</title>'
        '<meta name="Description" content="-1, &quot;two&quot;"><link rel="Stylesheet" href="a.css">'
        '<nav><a href="/old#top" rel="nofollow">@Old</a> <a href="/404">Lost</a> <a href="/loop">Loop</a></nav>'
        '<main><h1><div>A</div>B<br>Cee</h1> Three words <a href="mailto:a@site.test"></a></main>'
    )
    new, css = html("New", "/", "/", "/new"), "p { background: url(a.gif) }"
    site = serve({"/": home, "/new": new, "/a.css": Reply(css, content_type="text/css"), "/a.gif": IMAGE})
    site.routes |= {"/old": redirect("/older"), "/older": redirect("/new", 302), "/loop": redirect("/loop")}
    run = audit(spidey, site.url())

    def lines(name):
        content = (run.folder / name).read_bytes()
        assert content.startswith(BOM_UTF8)
        return content.decode("utf-8-sig").replace(site.origin, "").splitlines()

    assert lines("pages.csv") == [
        "url,status,content_type,bytes,depth,title,description,h1,canonical,indexable,language,words,inlinks,outlinks",
        f'/,200,text/html,{len(home.encode())},0,"\'=HYPERLINK(""x""), Größe","\'-1, ""two""",A B Cee,,true,de,5,1,4',
        "/old,301,,,1,,,,,false,,,1,0",
        "/older,302,,,1,,,,,false,,,0,0",
        f"/new,200,text/html,{len(new.body)},1,New,,,,true,en,3,0,1",
        "/404,404,text/html,0,1,,,,,false,,,1,0",
        "/loop,301,,,1,,,,,false,,,1,0",
        f"/a.css,200,text/css,{len(css)},1,,,,,false,,,1,1",
        "/a.gif,200,image/gif,6,2,,,,,false,,,1,0",
    ]
    assert lines("links.csv") == [
        "page,target,text,rel",
        "/,/old#top,'@Old,nofollow",
        "/,/404,Lost,",
        "/,/loop,Loop,",
        "/,/a.css,,stylesheet",
        "/new,/,go,",
        "/new,/,go,",
        "/new,/new,go,",
        "/a.css,/a.gif,,",
    ]
    assert lines("redirects.csv") == ["start,end,hops,status", "/old,/new,2,200", "/loop,/loop,1,redirect-loop"]


def test_links_are_remapped_as_the_crawl_remaps_them(serve, spidey):
    live = "https://site.test/"
    site = serve({"/": html("Home", f"{live}a?utm=1"), "/a": html("A", head=f'<link rel=canonical href="{live}a">')})
    run = audit(spidey, site.url(), "--no-check-external", "--remap", f"{live} {site.url()}", "--ignore-param", "utm")
    assert [(row["indexable"], row["inlinks"]) for row in table(run, "pages.csv")] == [("true", "0"), ("true", "1")]


def test_a_sitemap_splits_at_either_limit(tmp_path, monkeypatch):
    def write(urls):
        for name, lines in sitemap.sitemap_contents(urls, "https://site.test/").items():
            (tmp_path / name).write_bytes(b"".join(lines))

    urls = [f"https://site.test/?a={number}&b" for number in range(50_001)]
    write(urls)
    assert locations(tmp_path / "sitemap.xml") == ["https://site.test/sitemap-1.xml", "https://site.test/sitemap-2.xml"]
    assert locations(tmp_path / "sitemap-1.xml") == urls[:50_000]
    assert locations(tmp_path / "sitemap-2.xml") == urls[50_000:]

    monkeypatch.setattr(sitemap, "MOST_BYTES", 120)
    write(urls[:5])
    assert len(locations(tmp_path / "sitemap.xml")) == 3


def test_offline_gives_the_same_files(serve, spidey):
    site = plant(serve())
    options = (site.url(), "--expect-redirect", "/unlinked /twin-a")
    online = audit(spidey, *options)
    site.hits.clear()
    assert files(audit(spidey, *options, "--offline")) == files(online)
    assert site.hits == []


def test_a_killed_audit_resumes_to_the_same_files(serve, spidey_process, tmp_path):
    spidey, site = spidey_process, plant(serve())
    (tmp_path / "moves.csv").write_text("/unlinked,/twin-a")
    options = (site.url(), "--expect-redirects", "moves.csv", "--cache", "off", "--concurrency", 1)
    unbroken = audit(spidey, *options)
    site.hits.clear()
    site.delay = 0.1
    process = spidey.start("audit", *options, "--crawl-id", "c")
    wait_until(lambda: len(site.hits) > 10)
    process.kill()
    process.wait()
    assert "/unlinked" not in site.paths
    site.delay = 0
    (tmp_path / "moves.csv").unlink()
    resumed = spidey.reporting("resume", "c")
    assert files(resumed) == files(unbroken)
    assert [finding["kind"] for finding in resumed.findings] == ["wrong-redirect"]


def test_workers_give_the_same_files(serve, spidey_process, mongo_url, tmp_path):
    site = plant(serve())
    (tmp_path / "moves.csv").write_text("/unlinked,/twin-a")
    alone = audit(spidey_process, site.url(), "--expect-redirects", "moves.csv")
    cluster = Cluster(spidey_process, mongo_url)
    options = ("--processors", "link-checker,site-audit", "--sitemap", "auto", "--links", "all", "--max-depth", "inf")
    crawl_id = cluster.submit(site.url(), *options, "--expect-redirects", "moves.csv")
    (tmp_path / "moves.csv").unlink()
    cluster.workers(2, "-s", "CONCURRENT_REQUESTS=2")
    assert files(cluster.report(crawl_id)) == files(alone)
    assert len(notices(alone)) == 10


def test_any_processor_can_give_notices(serve, spidey, tmp_path, monkeypatch):
    (tmp_path / "advice.py").write_text(
        "import operator\n"
        "from spidey_project import Monoid, Notice, Processor\n"
        "class Advice(Processor):\n"
        "    monoid = Monoid(list, operator.add)\n"
        "    async def apply(self, url, response): return [url]\n"
        "    def list_notices(self, result, crawl):\n"
        "        return [Notice('seen', urls, 'it is there') for urls in crawl.values(self)]\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    site = serve({"/": html("Home")})
    setting = "SPIDEY_PROCESSORS=" + json.dumps({"advice": "advice.Advice"})
    run = spidey.crawl(site.url(), "-s", setting, "--processors", "advice", "--strict")
    assert run.code == 3
    assert f"Notice (seen): it is there ({site.url()})" in run.out


def test_a_folder_is_listed_as_it_will_be_served(spidey):
    pages = {
        "index.html": ("Home", "guide/"),
        "guide/index.html": ("Guide", "silk", "../"),
        "guide/silk.html": ("Silk",),
    }
    pages |= {"404.html": ("Not found",), "alone.html": ("Alone",)}
    write_files(spidey.folder / "s", {name: html(*each).body for name, each in pages.items()})
    base = "https://docs.site.test/v2/"
    run = audit(spidey, "./s", "--base-url", base, "--no-check-external")
    depths = {row["url"].removeprefix(base): row["depth"] for row in table(run, "pages.csv")}
    assert depths == {"": "0", "guide/": "1", "guide/silk.html": "2", "404.html": "", "alone.html": ""}
    assert {row["target"].removeprefix(base) for row in table(run, "links.csv")} == {"", "guide/", "guide/silk.html"}
    assert sorted(locations(run.folder / "sitemap.xml")) == [
        base + path for path in sorted(depths) if path != "404.html"
    ]
    assert (run.json("run.json")["counts"]["redirected"], "redirect" in run.out) == (0, False)


def test_a_sitemap_has_one_host(serve, spidey):
    other = serve({"/": html("Other")}, host="127.0.0.2")
    site = serve({"/": html("Home")})
    assert locations(audit(spidey, site.url(), other.url()).folder / "sitemap.xml") == [site.url()]


def test_every_file_agrees_on_a_pages_title_language_and_links(serve, spidey):
    home = (
        "<html lang=de><svg><title>Icon</title></svg><title> Seide &amp;\n Garn </title><link rel=made href=/me>"
        "<!-- <a href=/old> --><p><a href=/a#top>eins<p>zwei</a> <a href=/gone>weg</a> <img src=/gone.png>"
    )
    site = serve({"/": home, "/a": "<title>A</title>"})
    run = spidey.reporting("audit", site.url(), "--processors", "page-text")
    row = table(run, "pages.csv")[0]
    line = json.loads((run.folder / "pages.jsonl").read_text().splitlines()[0])
    assert (row["title"], row["language"]) == (line["title"], line["language"]) == ("Seide & Garn", "de")
    links = [each["target"] for each in table(run, "links.csv")]
    assert links == [site.url("/a#top"), site.url("/gone"), site.url("/gone.png")] and row["outlinks"] == "3"
    assert [finding["url"] for finding in run.findings] == links[1:]
