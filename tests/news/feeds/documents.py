from xml.sax.saxutils import escape

from tests.site import Reply


def rss(*items, **headers):
    """Each item is a dict of element names and texts; `content` is content:encoded."""
    names = {"content": "content:encoded", "updated": "atom:updated"}
    body = "".join(
        "<item>" + "".join(f"<{names.get(k, k)}>{escape(v)}</{names.get(k, k)}>" for k, v in item.items()) + "</item>"
        for item in items
    )
    namespaces = 'xmlns:content="http://purl.org/rss/1.0/modules/content/" xmlns:atom="http://www.w3.org/2005/Atom"'
    namespaces += ' xmlns:media="http://search.yahoo.com/mrss/"'
    return Reply(
        f'<rss version="2.0" {namespaces}><channel>{body}</channel></rss>', 200, headers, "application/rss+xml"
    )


def article(*paragraphs):
    body = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    return f"<title>Site</title><nav><a href=/>Menu item</a></nav><article><h1>Headline</h1>{body}</article>"


def prose(word, sentences=12):
    return " ".join(f"Sentence {number} of the report is about {word} and goes on." for number in range(sentences))
