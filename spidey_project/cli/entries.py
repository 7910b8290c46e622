"""`feeds show`: an entry whole, and what changed in it."""

import json
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from spidey_project.base.errors import ExitCode, SpideyError
from spidey_project.base.net.urls import hide_password
from spidey_project.base.wording import counted, printable
from spidey_project.cli.feeds import minute_of, write_utf8
from spidey_project.cli.stored import opened_store
from spidey_project.news.feeds.backup import entry_record
from spidey_project.news.feeds.diffs import Edit, changed_lines
from spidey_project.news.feeds.health import feed_names
from spidey_project.news.feeds.lookup import stories_at
from spidey_project.news.feeds.revisions import current_text
from spidey_project.reports.console import BOLD, GREEN, RED, paint
from spidey_project.reports.text import print_error
from spidey_project.store.base import Intent
from spidey_project.store.entries import CRAWLED, Entry, Revision

_COLOURS = {"-": RED, "+": GREEN}


def show(arguments: Namespace) -> int:
    with opened_store(arguments, Intent.READING) as store:
        stories = stories_at(store.entries, arguments.entry)
        names = feed_names(store)
        marks = store.marks.get([each.key for each in stories[:1]])
    if not stories:
        raise SpideyError(f"no entry has the URL or key {hide_password(arguments.entry)!r}; `spidey search` finds them")
    entry, *others = stories
    if arguments.json:
        record = entry_record(replace(entry, summary=entry.teaser), marks.get(entry.key))
        write_utf8([json.dumps(record, indent=1, ensure_ascii=False), "\n"])
    elif arguments.diff:
        _print_changes(entry)
    else:
        _print_entry(replace(entry, summary=entry.teaser, feed_title=names.get(entry.feed) or entry.feed_title))
    for other in others[:10]:
        print_error(f"an earlier entry has the same link: {other.key}  {other.title}")
    return ExitCode.COMPLETE


def _print_entry(entry: Entry) -> None:
    print(paint(printable(entry.title or "(no title)"), BOLD))
    for name, value in _facts(entry):
        if value:
            print(f"{name + ':':<12}{printable(value)}")
    if entry.summary not in entry.content:
        _print_text(f"Summary: {entry.summary}")
    _print_text(entry.content)


def _facts(entry: Entry) -> Iterator[tuple[str, str]]:
    yield "URL", entry.url
    if entry.feed != CRAWLED:
        yield "Feed", f"{entry.feed_title}  {entry.feed}".strip()
    yield "Author", entry.author
    yield "Number", entry.number
    yield "Published", minute_of(entry.published)
    if entry.updated != entry.published:
        yield "Updated", minute_of(entry.updated)
    yield "First seen", minute_of(entry.first_seen)
    if entry.revisions:
        yield "Revised", f"{minute_of(entry.seen)}; --diff shows {counted(len(entry.revisions), 'change')}"
    yield "Categories", ", ".join(entry.categories)
    for file in entry.enclosures:
        size = f"{file.length:,} bytes" if file.length else ""
        yield "Enclosure", "  ".join(filter(None, (file.url, file.type, size)))
    yield "Key", entry.key
    if entry.error:
        yield "Article", f"not fetched at the last try: {entry.error}"


def _print_text(text: str) -> None:
    for paragraph in filter(None, text.splitlines()):
        print(f"\n{printable(paragraph)}")


def _print_changes(entry: Entry) -> None:
    print(paint(printable(entry.title or entry.url), BOLD))
    if not entry.revisions:
        print("It has not changed since it was first seen.")
    for old, new in pairwise([*entry.revisions, current_text(entry)]):
        print(f"\n{paint(f'Seen {_when(old)}, changed {_when(new)}', BOLD)}")
        for line in changed_lines(old, new):
            print(line.sign, *(_painted(edit, line.sign) for edit in line.edits), sep=" ")


def _when(revision: Revision) -> str:
    return minute_of(revision.seen) or "at an unknown time"


def _painted(edit: Edit, sign: str) -> str:
    text = printable(edit.words)
    return paint(text, _COLOURS[sign]) if edit.is_changed else text
