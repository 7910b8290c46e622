"""What the rest of a site says about its broken links, gathered in one pass over its pages."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from spidey_project.base.net.urls import without_fragment
from spidey_project.fixes.names import SOURCE_ENDINGS, ending_of, folder_of, in_words, name_of, plain, route_of
from spidey_project.fixes.site import Site
from spidey_project.plan.folders import is_markdown
from spidey_project.processors.findings import MISSING_ANCHOR, Finding
from spidey_project.processors.page_links import PageLinks

# What stands between a page's own title and the name of its site.
_TITLE_SEPARATOR = re.compile(r" [-–—|·»•:]+ ")
# A text that leads to more pages than this, such as "next", says nothing of any.
_MOST_MEANINGS = 3
# What a navigation calls any page.
_STEPS = frozenset({"", "next", "prev", "previous", "up"})


def fragments_of(finding: Finding) -> set[str]:
    hrefs = (finding.url, *(each.href or "" for each in finding.referrers))
    names = {unquote(href.partition("#")[2]).partition(":~:")[0] for href in hrefs}
    # Any page has a top, and a route is for a script.
    return {name for name in names if name.lower() not in ("", "top") and name[0] not in "!/"}


class Evidence:
    def __init__(self, site: Site, findings: list[Finding], pages: Iterable[PageLinks]) -> None:
        # Of the pages that lack an anchor.
        self.anchors: dict[str, list[str]] = {}
        # The pages that have each anchor that a broken link names.
        self.holders: defaultdict[str, list[str]] = defaultdict(list)
        # The pages with each title that is a broken link's text, as `in_words` gives it.
        self.titled: defaultdict[str, list[str]] = defaultdict(list)
        # The pages that link to each URL that has a broken link's name or anchor.
        self.linkers: defaultdict[str, set[str]] = defaultdict(set)
        # The pages that are missing, by name.
        self.lost_routes: defaultdict[str, set[str]] = defaultdict(set)
        for finding in (each for each in findings if each.is_missing):
            routes = self.lost_routes[name_of(finding.url)]
            # A generator leaves a link to a source file that it can't find in a folder of each page that has it.
            if ending_of(finding.url) not in SOURCE_ENDINGS or is_markdown(finding.referrers[0].page):
                routes.add(route_of(finding.url))
        # The texts of the links to each URL that has one of those names.
        self.texts_of: defaultdict[str, set[str]] = defaultdict(set)
        # Their own titles, without the name of the site.
        self.titles: dict[str, str] = {}
        self._namesakes = {url for name in self.lost_routes for url in site.named(name)}
        # The links that work, and have each text that a broken link has.
        self._meanings: defaultdict[str, set[str]] = defaultdict(set)
        self._linked: set[str] = set()
        self._site = site
        self._broken = {finding.url for finding in findings}
        self._texts = {each.text for finding in findings for each in finding.referrers} - {""}
        self._wanted_titles = set(map(in_words, self._texts)) - {""}
        self._fragments = {name for finding in findings for name in fragments_of(finding)}
        lacking = [finding for finding in findings if finding.verdict == MISSING_ANCHOR]
        self._lacking = {site.end_of(without_fragment(finding.url)) for finding in lacking}
        self._linking_to_lacking = {each.page for finding in lacking for each in finding.referrers}
        for page in pages:
            self._read(page)
        self._linked |= {site.end_of(url) for url in self._linked & site.redirects.keys()}

    def is_linked(self, url: str) -> bool:
        """Whether another page has a link to it that works."""
        return url in self._linked

    def has_unlinked_neighbours(self, url: str) -> bool:
        """Whether it is usual in a page's folder that nothing links to one, so that it is no sign of a move."""
        return folder_of(url) in self._folders_of_unlinked

    @cached_property
    def _folders_of_unlinked(self) -> set[str]:
        pages = [url for url, is_page in self._site.pages.items() if is_page and url not in self._namesakes]
        sizes = Counter(map(folder_of, pages))
        unlinked = Counter(folder_of(url) for url in pages if url not in self._linked)
        return {folder for folder, count in unlinked.items() if count > 1 and count * 3 > sizes[folder]}

    @cached_property
    def moved_folders(self) -> dict[str, str]:
        """By each folder that is gone, the only one that has all of its pages, with no link to them from outside."""
        names_in = defaultdict(list)
        for name, routes in self.lost_routes.items():
            for route in routes:
                names_in[route.rpartition("/")[0]].append(name)
        found = {}
        for folder, names in names_in.items():
            if len(names) > 1 and not self._site.has_folder(folder):
                homes = ({folder_of(url) for url in self._site.named(name) if self._is_inward(url)} for name in names)
                if len(shared := set.intersection(*homes)) == 1:
                    found[folder] = shared.pop()
        return found

    def _is_inward(self, url: str) -> bool:
        """Whether only pages of its own folder link to it."""
        return all(unquote(page).startswith(f"{folder_of(url)}/") for page in self.linkers.get(url, ()))

    def meanings_of(self, text: str) -> set[str]:
        """Give where the working links with this text lead, unless it is a text for any link."""
        found = self._meanings.get(text, set())
        return found if self.is_telling(text) else set()

    def is_telling(self, text: str) -> bool:
        return bool(plain(text)) and len(self._meanings.get(text, ())) <= _MOST_MEANINGS

    def _read(self, page: PageLinks) -> None:
        if page.is_soft_404 or page.url not in self._site.pages:
            return
        if page.url in self._lacking:
            self.anchors[page.url] = page.anchors or []
        for name in self._fragments.intersection(page.anchors or ()):
            self.holders[name].append(page.url)
        own_title = _TITLE_SEPARATOR.split(page.title)[0]
        if page.url in self._namesakes:
            self.titles[page.url] = own_title
        for title in dict.fromkeys(map(in_words, (page.title, own_title))):
            if title in self._wanted_titles:
                self.titled[title].append(page.url)
        if not self._namesakes.isdisjoint(page.references.targets):
            self._read_namesakes(page)
        if page.url in self._linking_to_lacking:
            self._read_fragments(page)
        is_new = page.url not in self._linked
        self._linked.update(page.references.targets)
        if is_new:
            self._linked.discard(page.url)
        self._read_texts(page)

    def _read_namesakes(self, page: PageLinks) -> None:
        for text, number in zip(page.references.texts.split("\n"), page.references.numbers, strict=False):
            url = page.references.targets[number]
            if url in self._namesakes and url != page.url:
                self.linkers[url].add(page.url)
                if plain(text) not in _STEPS:
                    self.texts_of[url].add(plain(text))

    def _read_fragments(self, page: PageLinks) -> None:
        for url in page.references.urls:
            target, _, fragment = url.partition("#")
            if target != page.url and (name := unquote(fragment)) in self._fragments:
                self.linkers[f"{self._site.end_of(target)}#{name}"].add(page.url)

    def _read_texts(self, page: PageLinks) -> None:
        texts = page.references.texts.split("\n")
        wanted = {text for text in self._texts.intersection(texts) if len(self._meanings[text]) <= _MOST_MEANINGS}
        for text, url in zip(texts, page.references.urls, strict=False) if wanted else ():
            target, hash_sign, fragment = url.partition("#")
            if text in wanted and self._broken.isdisjoint((url, target)):
                self._meanings[text].add(self._site.end_of(target) + hash_sign + unquote(fragment))
