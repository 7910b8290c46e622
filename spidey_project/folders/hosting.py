"""Applying a static host's rules to the URLs of a folder."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spidey_project.base.net.urls import origin_of, resolve
from spidey_project.folders.rule_files import rule_files
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import Folders
from spidey_project.plan.link_rules import LinkRules
from spidey_project.readers.host_rules import Rule


class Match(NamedTuple):
    rule: Rule
    # As the crawl knows it: a `file:` URL if it lies in the folder.
    target: str


class Hosting:
    def __init__(self, config: SpideyConfig) -> None:
        self._folders = Folders(config)
        self._links = LinkRules(config)
        self._origin = origin_of(config.base_url or "")
        found = {folder: rule_files(folder, config) for folder in self._folders.given_folders}
        # The content type of each file that has rules.
        self.files = {each.url: each.content_type for files in found.values() for each in files}
        self._rules = {folder: [rule for each in files for rule in each.rules] for folder, files in found.items()}
        self._rules_about = lru_cache(maxsize=1024)(self._select)

    def matches(self, url: str, *, has_file: bool) -> Iterator[Match]:
        """Give the rules that apply to a `file:` URL, in order."""
        folder = self._folders.given_folder(url)
        if not (folder and self._rules[folder]):
            return
        served = self._folders.mount_of(folder).served_url(url)
        path = unquote(urlsplit(served).path)
        for rule in self._rules_about(folder, path.split("/")[1]):
            if has_file and (rule.is_conditional or not rule.is_forced):
                continue
            target = rule.target_for(path if rule.source.startswith("/") else self._origin + path)
            with suppress(ValueError):
                link = target and resolve(served, target)
                if link:
                    yield Match(rule, self._links.target(folder, link))

    def _select(self, folder: str, segment: str) -> list[Rule]:
        """Give the rules that may be about a path with this first segment. A site may have thousands."""
        firsts = ((rule, unquote(rule.source).removeprefix("/").partition("/")[0]) for rule in self._rules[folder])
        return [rule for rule, first in firsts if first == segment or not set(first).isdisjoint(":*(")]
