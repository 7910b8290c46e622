"""The two loopback hosts that 0.1.0 crawled to make the fixtures. A change to a page here makes them wrong."""

import contextlib
import errno
import hashlib
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Stores hold URLs, and cache keys hash them, so the addresses are fixed. The port is below the ephemeral range.
PORT = 28410
HOSTS = ("127.10.0.1", "127.10.0.2")
HOME = f"http://{HOSTS[0]}:{PORT}"
AWAY = f"http://{HOSTS[1]}:{PORT}"
TICKET = "ticket=granted"


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    content_type: str = "text/html; charset=utf-8"
    headers: dict = field(default_factory=dict)


@dataclass
class Hit:
    url: str
    headers: object
    time: float
    status: int | None = None

    @property
    def visit(self):
        """A second walk round a redirect loop asks for the same URL, and differs only in its cookie."""
        return [self.url, self.headers["Cookie"]]


def page(title, *lines):
    html = "\n".join(["<!doctype html>", f"<title>{title}</title>", *lines])
    return Reply(html.encode())


def link(url, text):
    return f'<p><a href="{url}">{text}</a></p>'


def redirect(target, status=302):
    return Reply(status=status, headers={"Location": target})


def gate(hit):
    if hit.headers["Cookie"] == TICKET:
        return page("Members", link("/members.html", "the list"), link("/lapsed.html", "lapsed members"))
    return Reply(status=302, headers={"Location": "/turnstile", "Set-Cookie": f"{TICKET}; Path=/"})


def pages():
    russian = "<!doctype html><title>Пауки</title><p>Паук плетёт паутину.</p>"
    return {
        f"{HOME}/robots.txt": Reply(b"User-agent: *\nDisallow: /private/\n", content_type="text/plain"),
        f"{HOME}/": page(
            "Spiders",
            '<link rel="stylesheet" href="/site.css">',
            "<p>Spiders spin silk. Silk is strong, and a café web is no weaker.</p>",
            link("/silk.html#uses", "its uses"),
            link("/silk.html#recipes", "recipes"),
            link("/old-webs", "webs"),
            link("/gone.html", "the old guide"),
            link("/loop-a", "round and round"),
            link("/private/notes.html", "notes"),
            link(f"{AWAY}/fine.html", "a friend"),
            link(f"{AWAY}/moved", "a friend who moved"),
            link(f"{AWAY}/missing.html", "a friend who left"),
            link(f"{AWAY}/shop.html", "the shop"),
            '<img src="/spider.png" alt="a spider">',
        ),
        f"{HOME}/site.css": Reply(b"body { background: url(/paper.png) }", content_type="text/css"),
        f"{HOME}/paper.png": Reply(b"\x89PNG\r\n\x1a\npaper", content_type="image/png"),
        f"{HOME}/spider.png": Reply(b"\x89PNG\r\n\x1a\nspider", content_type="image/png"),
        f"{HOME}/silk.html": page(
            "Silk",
            '<h2 id="uses">Uses of silk</h2>',
            link("/gone.html", "the guide"),
            link("/facts.txt", "facts"),
            link("/ru.html?b=2&amp;a=1", "in Russian"),
        ),
        f"{HOME}/old-webs": redirect("/webs.html", 301),
        f"{HOME}/webs.html": page("Webs", "<p>Orb webs are round.</p>", link("/retired.html", "funnels")),
        f"{HOME}/retired.html": Reply(status=410),
        f"{HOME}/facts.txt": Reply(b"A spider has 8 legs.\n", content_type="text/plain"),
        f"{HOME}/ru.html?b=2&a=1": Reply(russian.encode("cp1251"), content_type="text/html; charset=windows-1251"),
        f"{HOME}/loop-a": redirect("/loop-b"),
        f"{HOME}/loop-b": redirect("/loop-a"),
        # Checks start here. The home page does not lead to it, so that crawls meet no cookie.
        f"{HOME}/staff.html": page("Staff", link("/", "home"), link("/gate", "members")),
        f"{HOME}/gate": gate,
        f"{HOME}/turnstile": redirect("/gate"),
        f"{HOME}/members.html": page("The list", "<p>Charlotte and Anansi.</p>"),
        f"{HOME}/chain/0": page("Zero", link("/chain/1", "next")),
        f"{HOME}/chain/1": page("One", link("/chain/2", "next")),
        f"{HOME}/chain/2": page("Two"),
        f"{AWAY}/fine.html": page("A friend", link("/beyond.html", "never followed")),
        f"{AWAY}/moved": redirect("/arrived.html", 301),
        f"{AWAY}/arrived.html": page("A new address"),
        f"{AWAY}/shop.html": Reply(status=403),
    }


FEEDS_YAML = f"""\
parsers:
  - url: {HOME}/rss.xml
    lang: en
    resource_id: 7
  - url: {HOME}/atom.xml
    lang: ru
"""
ARTICLE = (
    "The tarantula was found behind the library's atlases on Monday, and the keepers took it home the same day.",
    "It had lived there through the whole winter on moths, and the librarians say that it never harmed a book.",
    "Readers have asked for a plaque, and the council will take up the matter when it meets again in the spring.",
)


def rss(more=""):
    text = f"""<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/"><channel>
<title>Spider news</title><link>{HOME}/</link><description>News</description><language>en</language>{more}
<item><title>Weavers at work</title><link>{HOME}/news/weavers</link><guid isPermaLink="false">news-1</guid>
<pubDate>Mon, 02 Mar 2020 09:00:00 GMT</pubDate><category>Nature</category><description>On bridges.</description>
<content:encoded><![CDATA[<p>Orb weavers are building bridges.</p><p>They work <b>at night</b>.</p>]]></content:encoded>
</item>
<item><title>A guest in the library</title><link>{HOME}/news/guest</link><guid isPermaLink="false">news-2</guid>
<pubDate>Tue, 03 Mar 2020 12:30:00 +0300</pubDate><description>Only a teaser.</description></item>
</channel></rss>"""
    return Reply(text.encode(), content_type="application/rss+xml")


def atom(more=""):
    text = f"""<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom" xml:lang="ru">
<title>Новости</title><id>urn:news</id><updated>2020-03-05T10:00:00Z</updated>{more}
<entry><title>Паутина на мосту</title><link href="{HOME}/news/bridge"/><id>urn:news:1</id>
<published>2020-03-04T10:00:00Z</published><updated>2020-03-05T10:00:00Z</updated><author><name>Анна</name></author>
<content type="html">&lt;p&gt;Пауки сплели огромную сеть.&lt;/p&gt;</content></entry>
</feed>"""
    return Reply(text.encode(), content_type="application/atom+xml")


def news():
    paragraphs = [f"<p>{paragraph}</p>" for paragraph in ARTICLE]
    return {
        f"{HOME}/rss.xml": rss(),
        f"{HOME}/atom.xml": atom(),
        f"{HOME}/news/guest": page("A guest in the library", "<article>", *paragraphs, "</article>"),
    }


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        hit = Hit(f"http://{self.server.server_address[0]}:{PORT}{self.path}", self.headers, time.monotonic())
        site.hits.append(hit)
        if hit.visit == site.hold:
            site.holding.set()
            site.closing.wait()
            return
        reply = site.routes.get(hit.url, Reply(status=404))
        if callable(reply):
            reply = reply(hit)
        self.answer(hit, reply)

    def answer(self, hit, reply):
        body = reply.body
        headers = {"Content-Type": reply.content_type, **reply.headers}
        hit.status = reply.status
        if reply.status == 200:
            headers["ETag"] = f'"{hashlib.sha256(body).hexdigest()[:12]}"'
            if self.headers["If-None-Match"] == headers["ETag"]:
                hit.status = 304
        self.send_response_only(hit.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if hit.status != 304:
            self.wfile.write(body)

    def handle(self):
        # Spidey hangs up once it has the headers of a body that it does not need.
        with contextlib.suppress(OSError):
            super().handle()


class Server(ThreadingHTTPServer):
    request_queue_size = 64


def listen(host):
    """Waits its turn, since the tests of another checkout may have the address."""
    give_up = time.monotonic() + 200
    while True:
        try:
            return Server((host, PORT), Handler)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or time.monotonic() > give_up:
                raise
        time.sleep(0.01)


class Site:
    """Serves `routes`, by URL, and records each request. The visit that `hold` names is never answered."""

    def __init__(self):
        self.routes = pages() | news()
        self.hits = []
        self.hold = None
        self.holding = threading.Event()
        self.closing = threading.Event()
        self.servers = []

    def __enter__(self):
        for host in HOSTS:
            server = listen(host)
            server.site = self
            self.servers.append(server)
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        for server in reversed(self.servers):
            server.shutdown()
            server.server_close()

    @property
    def page_hits(self):
        """The requests but those for robots.txt, which any run may ask for again."""
        return [hit for hit in self.hits if not hit.url.endswith("/robots.txt")]
