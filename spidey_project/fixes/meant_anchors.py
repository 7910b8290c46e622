"""The anchor that a link to a missing one was meant to name."""

import re
from collections.abc import Iterator
from urllib.parse import quote, unquote

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA
from Stemmer import Stemmer

from spidey_project.fixes.evidence import Evidence
from spidey_project.fixes.meant_pages import choose
from spidey_project.fixes.names import numbers_in, plain, words_of
from spidey_project.fixes.site import Site
from spidey_project.processors.findings import Finding, Suggestion

_SHORTEST_SURE_NAME = 6
# Of 100. Below the first, two ids have little in common.
_LEAST_LIKENESS = 55
_CLOSE = 80
_MOST_OTHER_WORDS = 2
# `-s` and `-S` are two options.
_ONE_LETTER_OPTION = re.compile(r"-[a-zA-Z]$")
_CAPITALS = re.compile("[A-Z]{2,}")
_DIGITS = re.compile(r"\d+")
SAME_ANCHOR = "the same anchor on another page"
_SAFE = "!$&'()*+,/:;=?@[]^{|}"


class LostAnchor:
    def __init__(self, finding: Finding, site: Site, evidence: Evidence) -> None:
        self._url, _, fragment = finding.url.partition("#")
        self._name = unquote(fragment)
        self._page = site.end_of(self._url)
        self._evidence = evidence
        self._anchors = list(dict.fromkeys(evidence.anchors.get(self._page, ())))
        self._texts = list(dict.fromkeys(each.text for each in finding.referrers))
        self._linkers = {each.page for each in finding.referrers}

    def suggestion(self) -> Suggestion | None:
        respelt = [name for name in self._anchors if plain(name) == plain(self._name) != ""]
        same_signs = [name for name in respelt if name.lower() == self._name.lower()]
        if respelt:
            reason = "letter case" if same_signs else "other punctuation"
            is_sure = not (same_signs and _ONE_LETTER_OPTION.search(self._name))
            here = [self._here(name, reason, is_sure=is_sure) for name in same_signs or respelt]
            return choose(here) if same_signs else self._here_or_moved(here)
        near = [name for name, _, _ in process.extract(self._name, self._alike(), scorer=OSA.distance, score_cutoff=1)]
        return self._here_or_moved([*self._mistyped(near), *self._named_by_text(near), *self._reworded()])

    def _here_or_moved(self, here: list[Suggestion]) -> Suggestion | None:
        """The very anchor on another page comes close to any other on this one."""
        moved, best = next(self._moved(), None), choose(here)
        if moved and best and best.sure:
            return best._replace(sure=False)
        return moved or best

    def _moved(self) -> Iterator[Suggestion]:
        holders = self._evidence.holders.get(self._name, [])
        if len(holders) == 1:
            # Any page may have had a section "examples", or an `id3`.
            is_distinct = sum(word.isalpha() for word in words_of(self._name)) > 1
            rival = process.extractOne(self._name, self._anchors, scorer=fuzz.ratio, score_cutoff=_CLOSE)
            is_distinct &= rival is None or "." in self._name
            # The notes of each release have the same sections.
            is_twin = _DIGITS.sub("", holders[0]) == _DIGITS.sub("", self._page)
            # An index or a table of contents that has both links had both sections.
            is_twin |= not self._linkers.isdisjoint(self._evidence.linkers.get(f"{holders[0]}#{self._name}", ()))
            yield Suggestion(_link(holders[0], self._name), SAME_ANCHOR, is_distinct and not is_twin)

    def _mistyped(self, near: list[str]) -> Iterator[Suggestion]:
        backed = list(filter(self._is_backed, near))
        is_spelt_so = any(plain(self._name) in map(plain, (text, *text.split())) for text in self._texts)
        # Ids in capitals are of one pattern, and often a letter apart.
        is_likely = len(near) == len(self._texts) == 1 and len(self._name) >= _SHORTEST_SURE_NAME
        is_likely &= not self._name.isupper()
        for name in near:
            # Another word often begins in another way, as in `get` and `set`, or `sync` and `async`.
            is_slip = is_likely and (name[:1] == self._name[:1] or sorted(name) == sorted(self._name))
            yield self._here(name, "a typo", is_sure=(backed == [name] or is_slip) and not is_spelt_so)

    def _named_by_text(self, near: list[str]) -> Iterator[Suggestion]:
        for name in self._anchors:
            if plain(name) and plain(name) in map(plain, self._texts):
                is_sure = len(words_of(name)) > 1 and (name in near or not near)
                yield self._here(name, "its heading is the link's text", is_sure=is_sure)

    def _reworded(self) -> Iterator[Suggestion]:
        near = process.extract(self._name, self._alike(), scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=20)
        own = _stems(self._name) if "." not in self._name else []
        stems = {name: _stems(name) for name, _, _ in near}
        longer = [name for name in stems if own and set(own) <= set(stems[name])]
        shorter = [name for name in stems if stems[name] and set(stems[name]) < set(own)]
        for name in longer or shorter or stems:
            is_sure = len(longer) == 1 and _is_extended(own, stems[name]) and not self._is_other_code(name)
            yield self._here(name, "the nearest heading", is_sure=is_sure)

    def _is_other_code(self, name: str) -> bool:
        """An id with a dot, or with another word in capitals, was not made of a heading that has changed."""
        return "." in name or _CAPITALS.findall(name) != _CAPITALS.findall(self._name)

    def _alike(self) -> list[str]:
        numbers = numbers_in(self._name)
        return [name for name in self._anchors if numbers_in(name) == numbers]

    def _is_backed(self, name: str) -> bool:
        """Whether a link's text names the anchor, or leads there elsewhere."""
        link = f"{self._page}#{name}"
        return any(plain(text) == plain(name) or link in self._evidence.meanings_of(text) for text in self._texts)

    def _here(self, name: str, reason: str, *, is_sure: bool) -> Suggestion:
        return Suggestion(_link(self._url, name), reason, is_sure)


def _stems(name: str) -> list[str]:
    """They stay when "Installing" becomes "Installation"."""
    return list(Stemmer("english").stemWords(words_of(name)))


def _is_extended(old: list[str], new: list[str]) -> bool:
    """Whether it only has a word or two more, around the same ones. One between them makes another subject."""
    added = len(new) - len(old)
    return added <= _MOST_OTHER_WORDS and any(new[start : start + len(old)] == old for start in range(added + 1))


def _link(url: str, anchor: str) -> str:
    return f"{url}#{quote(anchor, safe=_SAFE, errors='replace')}"
