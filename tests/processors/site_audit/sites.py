"""Sites for audits, and ways to read what an audit writes."""

import csv
from xml.etree import ElementTree

from tests.site import Reply, redirect

FILES = ("report.json", "pages.csv", "links.csv", "redirects.csv", "sitemap.xml")
IMAGE = Reply(b"GIF89a", content_type="image/gif")


def html(title, *links, head="", text=None, **reply):
    anchors = "".join(f'<a href="{link}">go</a>' for link in links)
    text = f"All about {title}" if text is None else text
    return Reply(f"<html lang=en><title>{title}</title>{head}<nav>{anchors}</nav><main>{text}</main>", **reply)


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def sitemap(site, *paths):
    entries = "".join(f"<url><loc>{site.url(path)}</loc></url>" for path in paths)
    return Reply(f"<urlset>{entries}</urlset>", content_type="application/xml")


def plant(site, insecure="/logo.gif"):
    """Give the site one fault of each kind."""
    linked = {
        "/untitled": html("", text="No name"),
        "/twin-a": html("Twin", text="One"),
        "/twin-b": html("Twin", text="Other"),
        "/copy-a": html("Copy A", "/", text="The same words"),
        "/copy-b": html("Copy B", "/twin-a", text="The  same\nwords"),
        "/hop-1": redirect("/hop-2"),
        "/moved": redirect("/twin-b"),
        "/gone": redirect("/"),
        "/misled": html("Misled", head=canonical("/hidden")),
        "/hidden": html("Hidden", head='<meta name="ROBOTS" content="noindex, follow">'),
        "/mixed": html("Mixed", text=f'Mixed<img src="{insecure}" alt="">'),
        "/unnamed": html("Unnamed", text='Unnamed<img src="/logo.gif">'),
    }
    site.routes |= linked | {
        "/": html("Home", *linked),
        "/hop-2": redirect("/twin-a"),
        "/lonely": html("Lonely"),
        "/logo.gif": IMAGE,
        "/sitemap.xml": sitemap(site, "/", "/hidden", "/lonely"),
    }
    return site


def audit(spidey, *arguments):
    return spidey.reporting("audit", *arguments)


def notices(run, site=None):
    """The kind and the URLs of each, as paths if the site is given."""
    origin = site.origin if site else ""
    return [
        (each["kind"], [url.removeprefix(origin) for url in each["urls"]])
        for each in run.report["results"]["site-audit"]
    ]


def table(run, name):
    with (run.folder / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def locations(path):
    return [each.text for each in ElementTree.parse(path).iter("{http://www.sitemaps.org/schemas/sitemap/0.9}loc")]


def files(run):
    return {name: (run.folder / name).read_bytes() for name in FILES}
