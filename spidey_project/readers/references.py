"""Each place in a page that links somewhere, with its text and its line."""

from itertools import compress, count

from turbohtml import Document as Tree

from spidey_project.base import quirks
from spidey_project.readers import roles
from spidey_project.readers.documents import Part, References, as_lines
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
    written = _without_clones(_for_visitors(written, pages))
    hrefs, heads, nodes, _ = written
    numbers = dict(zip(dict.fromkeys(heads), count(), strict=False))
    fragments = [href[href.find("#") :] if "#" in href and href not in mistakes else "" for href in hrefs]
    texts = roles.link_texts(tree, nodes)
    references = References(
        targets=[pages[head] or "" for head in numbers],
        invalid=sorted(numbers[href] for href in mistakes if href in numbers),
        numbers=list(map(numbers.__getitem__, heads)),
        fragments=as_fragments(fragments),
        texts="\n".join(texts),
    )
    references.lines, references.columns = _places(written)
    if references.fragments == "\n".join(fragments):
        references.heads = list(numbers)
    else:
        references.hrefs = as_lines(hrefs)
    if not all(texts):
        elements = ["" if text else roles.element_of(node) for text, node in zip(texts, nodes, strict=True)]
        references.elements = "\n".join(elements)
    if Part.MARKUP in parts:
        references.rels = "\n".join(" ".join((node.attr("rel") or "").split()) for node in nodes)
    return references


def _places(written: Written) -> tuple[list[int | None], list[int | None]]:
    """Give the links' lines and columns. One that stands below the start of its element has no column."""
    lines = [node.source_line for node in written.nodes]
    columns = [None if (column := node.source_col) is None else column + 1 for node in written.nodes]
    for place in compress(count(), written.lines_down):
        lines[place] = (lines[place] or 0) + written.lines_down[place]
        columns[place] = None
    return lines, columns


def _for_visitors(written: Written, pages: dict[str, str | None]) -> Written:
    """Keep the links that a browser would request, by itself or on a click."""
    unrequested = {head for head, page in pages.items() if not page or quirks.HIDDEN_ADDRESS in head}
    return written.only(
        [
            head not in unrequested and (node.tag != "link" or roles.is_for_visitors(head, node))
            for head, node in zip(written.heads, written.nodes, strict=True)
        ]
    )


def _without_clones(written: Written) -> Written:
    """The parser clones a link that is left open across blocks."""
    positions = [node.position for node in written.nodes]
    if len(set(positions)) == len(positions):
        return written
    firsts: dict[object, int] = {}
    places = enumerate(zip(positions, written.hrefs, written.lines_down, strict=True))
    return written.only([firsts.setdefault(place, number) == number for number, place in places])
