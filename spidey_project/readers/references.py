"""Each place in a page that links somewhere, with its text and its line."""

from itertools import compress, count
from operator import attrgetter

from turbohtml import Document as Tree

from spidey_project.base import quirks
from spidey_project.readers import roles
from spidey_project.readers.documents import Part, References
from spidey_project.readers.links import Written
from spidey_project.readers.resolving import as_fragments, is_invalid


def references_of(tree: Tree, written: Written, pages: dict[str, str | None], base: str, parts: Part) -> References:
    """`pages` has the URL of each of the links' heads."""
    mistakes = set()
    if not all(pages.values()):
        unresolved = (href for href, head in zip(written.hrefs, written.heads, strict=True) if not pages[head])
        mistakes = {href for href in unresolved if is_invalid(href, base, doubts_schemes=Part.MORE_LINKS in parts)}
    if mistakes:
        # Such a link is a target of its own, with its fragment.
        heads = [href if href in mistakes else head for href, head in zip(written.hrefs, written.heads, strict=True)]
        written, pages = written._replace(heads=heads), pages | {href: href.strip() for href in mistakes}
    hrefs, heads, nodes, lines_down = _without_clones(_for_visitors(written, pages))
    numbers = dict(zip(dict.fromkeys(heads), count(), strict=False))
    fragments = [
        href[len(head) - 1 :] if head[-1:] == "#" and href not in mistakes else ""
        for href, head in zip(hrefs, heads, strict=True)
    ]
    lines = [node.source_line for node in nodes]
    columns = [None if (column := node.source_col) is None else column + 1 for node in nodes]
    for place in compress(count(), lines_down):
        lines[place] = (lines[place] or 0) + lines_down[place]
        columns[place] = None
    texts = roles.link_texts(tree, nodes)
    resolved = as_fragments(fragments)
    are_as_written = resolved == "\n".join(fragments)
    return References(
        targets=[pages[head] or "" for head in numbers],
        invalid=sorted(numbers[href] for href in mistakes if href in numbers),
        numbers=list(map(numbers.__getitem__, heads)),
        fragments=resolved,
        texts="\n".join(texts),
        lines=lines,
        rels="\n".join(" ".join((node.attr("rel") or "").split()) for node in nodes) if Part.MARKUP in parts else "",
        hrefs="" if are_as_written else "\n".join([href.replace("\n", " ") for href in hrefs]),
        heads=list(numbers) if are_as_written else [],
        columns=columns,
        elements="\n".join(["" if text else roles.element_of(node) for text, node in zip(texts, nodes, strict=True)]),
    )


def _for_visitors(written: Written, pages: dict[str, str | None]) -> Written:
    """Keep the links that a browser would request, by itself or on a click."""
    requested = {head for head, page in pages.items() if page and quirks.HIDDEN_ADDRESS not in head}
    return written.only(
        [
            head in requested and (node.tag != "link" or roles.is_for_visitors(head, node))
            for head, node in zip(written.heads, written.nodes, strict=True)
        ]
    )


def _without_clones(written: Written) -> Written:
    """The parser clones a link that is left open across blocks."""
    positions = list(map(attrgetter("position"), written.nodes))
    if len(set(positions)) == len(positions):
        return written
    firsts: dict[object, int] = {}
    places = enumerate(zip(positions, written.hrefs, written.lines_down, strict=True))
    return written.only([firsts.setdefault(place, number) == number for number, place in places])
