"""Telling an article from a page that stands in its way: a cookie wall, a paywall, a login or a test for robots."""

import re

from spidey_project.feeds.article_states import feed_text
from spidey_project.store.entries import Entry

_SIGNS = re.compile(
    r"cookie|куки|consent|einwillig|zustimm|datenschutz|privacy|accept all|ad.?block|javascript|captcha"
    r"|a robot|are human|your browser|access denied|paywall|subscri|abonn|suscr|подписк|\b(?:sign|log).?in\b"
)
# A wall speaks of little else. An article may end in one appeal to subscribe.
_CHARACTERS_PER_SIGN = 500
# A text that is this full of them is a wall even if it has a teaser's words, which may be as common as "read more".
_CHARACTERS_PER_SIGN_AT_WORST = 100


def is_wall(text: str, entry: Entry) -> bool:
    """Whether a page's text is about getting in, and not the entry's story."""
    teaser = feed_text(entry)
    told = f"{entry.title} {teaser}".casefold()
    text = text.casefold()
    # A story may itself be about cookies.
    own_signs = set(_SIGNS.findall(told))
    signs = [sign for sign in _SIGNS.findall(text) if sign not in own_signs]
    if len(text) > len(signs) * _CHARACTERS_PER_SIGN:
        # In any language, a story is no shorter than its teaser.
        return len(text) * 2 < len(teaser) and not tells_story(text, entry)
    if len(signs) > 1 and not own_signs and len(text) < len(signs) * _CHARACTERS_PER_SIGN_AT_WORST:
        return True
    if entry.has_article and len(text) * 2 < len(entry.content):
        # A paywall may show the first lines.
        return True
    return not tells_story(text, entry)


def tells_story(text: str, entry: Entry) -> bool:
    """Whether the text has a third of the teaser's words. A wall may show the headline, so that counts only alone."""
    expected = _stems(feed_text(entry)) - _stems(entry.title) or _stems(entry.title)
    return len(expected & _stems(text)) * 3 >= max(1, len(expected))


def _stems(text: str) -> set[str]:
    return {word[:5] for word in re.findall(r"\w{4,}", text.casefold())}
