"""A bookshop for the spiders to crawl."""

import gzip
import json
from http.cookies import SimpleCookie
from urllib.parse import parse_qs

from tests.site import Raw, Reply, page, redirect

BOOKS = range(24)
PASSWORD = "correct-horse-battery"
SESSION = "session-0f9e8d7c6b5a"


def cookies_of(hit):
    return {name: each.value for name, each in SimpleCookie(hit.headers["Cookie"] or "").items()}


def _list(number):
    books = "".join(f'<li><a class=book href="/book/{each}">Book {each}</a>' for each in BOOKS[6 * number :][:8])
    return books + (f'<a rel=next href="/list/{number + 1}">next</a>' if number < 3 else "")


def _book(number):
    return (
        f"<h1>Book {number}, “café”</h1><p class=price>{number}.50</p><img src=/cover/{number % 5}.bin>"
        f'<a class=also href="/book/{(number + 7) % len(BOOKS)}?b=2&a=1">also</a><a href="http://other.test/">ad</a>'
    )


def _log_in(hit):
    if hit.method == "GET":
        form = (
            "<form method=post><input type=hidden name=csrf value=t0ken><input name=user><input name=password></form>"
        )
        return Reply(form, headers={"Set-Cookie": "csrf=t0ken; Path=/"})
    fields = parse_qs(hit.body.decode())
    if fields["csrf"] != [cookies_of(hit).get("csrf")] or fields["password"] != [PASSWORD]:
        return Reply(status=403)
    return redirect("/orders", 303, **{"Set-Cookie": f"session={SESSION}; Path=/; HttpOnly"})


def _for_members(body):
    return lambda hit: body if cookies_of(hit).get("session") == SESSION else redirect("/login", 302)


def _search(hit):
    query = json.loads(hit.body)
    found = [{"id": each, "tags": [query["word"], hit.headers["X-Key"]]} for each in BOOKS[query["offset"] :][:5]]
    return Reply(json.dumps({"found": found, "has_more": len(found) == 5}), content_type="application/json")


def _sitemap(kind, entry, urls):
    entries = "".join(f"<{entry}><loc>{url}</loc></{entry}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{kind}>'.encode()


def stock(site):
    books = _sitemap("urlset", "url", [site.url(f"/book/{each}") for each in BOOKS] + [site.url("/list/0")])
    site.routes |= {
        "/robots.txt": Reply(
            f"User-agent: *\nDisallow: /private\nSitemap: {site.url('/sitemap.xml')}", content_type="text/plain"
        ),
        "/sitemap.xml": Reply(
            _sitemap("sitemapindex", "sitemap", [site.url("/books.xml.gz")]), content_type="text/xml"
        ),
        "/books.xml.gz": Reply(gzip.compress(books, mtime=0), content_type="application/gzip"),
        "/login": _log_in,
        "/orders": _for_members(page(*(f"/order/{each}" for each in BOOKS))),
        "/search": _search,
        "/echo": lambda hit: Reply(json.dumps([hit.method, hit.body.hex(), cookies_of(hit), hit.headers["X-Note"]])),
        "/moved": redirect("/old/0"),
        "/away": redirect("http://other.test/"),
        "/refresh": '<meta http-equiv="refresh" content="0; url=/book/23">',
        "/down": Reply(status=503),
        "/cut": Raw([b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nshort"]),
        "/private": "secret",
    }
    site.routes |= {f"/list/{number}": _list(number) for number in range(4)}
    for each in BOOKS:
        site.routes[f"/book/{each}"] = site.routes[f"/book/{each}?b=2&a=1"] = _book(each)
        site.routes[f"/old/{each}"] = redirect(f"/book/{each // 2}")
        site.routes[f"/order/{each}"] = _for_members(f"<h1>Order {each}</h1>")
        site.routes[f"/cover/{each}.bin"] = Reply(bytes([each]) * 999, content_type="application/octet-stream")
        site.routes[f"/visit/{each}"] = Reply(headers={"Set-Cookie": f"visitor={each}; Path=/"})
    return site
