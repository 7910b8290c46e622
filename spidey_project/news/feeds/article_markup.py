"""The markup of an article, found in its page by its extracted text.

The extractor's own HTML is a reconstruction, which turns inline code into blocks and would double the time.
"""

import re
from collections import Counter

from turbohtml import Element, Node, Text

from spidey_project.readers.trees import remove

# A shorter text may be in a menu as well as in the article.
_TELLING = 20
# Each text of the page is searched for in the article, so a book would take too long.
_LONGEST = 200_000
_PARTS = "address aside div footer form h1 h2 h3 h4 h5 h6 header li nav ol p section table ul".split()  # noqa: SIM905
_NOT_LETTERS = re.compile(r"[\W_]+")


def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text)


def article_markup(tree: Node, content: str) -> str:
    """It is empty unless it has about the same text. It changes the tree, and is not sanitised."""
    if len(content) > _LONGEST:
        return ""
    remove(tree, "script", "style", "noscript", "svg", "button")
    wanted = _letters(content)
    container = _container(tree, wanted)
    if container is None:
        return ""
    # The extractor may have changed a paragraph, which is then not found as a whole.
    in_page = _letters(tree.text)
    paragraphs = [letters for letters in map(_letters, content.split("\n\n")) if letters in in_page]
    while not _has_all(container, paragraphs) and isinstance(container.parent, Element):
        container = container.parent
    for part in list(container.iter_elements(_PARTS)):
        if part != container and _is_foreign(part, wanted):
            part.extract()
    if not _has_all(container, paragraphs):
        return ""
    headlines = container.select("h1")
    if len(headlines) == 1:
        headlines[0].extract()
    return container.html if 0.8 <= len(_letters(container.text)) / len(wanted) <= 1.5 else ""


def _has_all(container: Element, paragraphs: list[str]) -> bool:
    letters = _letters(container.text)
    return all(each in letters for each in paragraphs)


def _texts(node: Node) -> list[tuple[Text, str]]:
    return [(each, _letters(each.data)) for each in node.descendants if isinstance(each, Text)]


def _container(tree: Node, wanted: str) -> Element | None:
    """Give the innermost element with nearly all of the article."""
    weights: Counter[Element] = Counter()
    for node, letters in _texts(tree.select_one("body") or tree):
        if len(letters) >= _TELLING and letters in wanted:
            weights.update({each: len(letters) for each in node.ancestors if isinstance(each, Element)})
    enough = 0.95 * max(weights.values(), default=0)
    holders = [element for element, weight in weights.items() if weight >= enough]
    return max(holders, key=lambda element: len(list(element.ancestors)), default=None)


def _is_foreign(part: Element, wanted: str) -> bool:
    """A figure's caption is seldom in the extracted text, and is no sign that its picture is not the article's."""
    if part.select_one("figure, pre") or any(
        isinstance(each, Element) and each.tag == "figure" for each in part.ancestors
    ):
        return False
    texts = [letters for _, letters in _texts(part)]
    kept = sum(len(letters) for letters in texts if letters in wanted)
    return 4 * kept < sum(map(len, texts))
