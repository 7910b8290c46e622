"""What the option `stop_words` names. A file's words take the place of its name, so they are stored with the crawl."""

import os
import re
from typing import NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.base.files import user_path
from spidey_project.options.config import SpideyConfig
from spidey_project.options.inputs import read_text
from spidey_project.readers.stop_words import languages, stop_words_of, words_in

_AUTO = "auto"
_LISTED = "words:"
_LANGUAGE = re.compile(r"([a-z]{2})(?:[-_](?:[a-z]{2}|hans|hant))?")
# Snowball's lists, which many others copy, start a comment with a bar.
_COMMENT = re.compile(r"(?:^|(?<=\s))[#|].*", re.MULTILINE)
_MOST_BYTES = 1_000_000


class StopWords(NamedTuple):
    words: frozenset[str] = frozenset()
    # Each page loses the stop words of its own language.
    by_page: bool = False


def parse_stop_words(given: str | None) -> StopWords:
    """It reads no file, so a worker and the web API can call it. It raises UsageError for a file's name."""
    chosen = _without_file(given)
    if chosen is None:
        raise UsageError("stop_words: expected auto, a language code or words:A,B, since no file is read here")
    return chosen


def with_stop_words(config: SpideyConfig) -> SpideyConfig:
    """Return `config` with the words of its stop-word file in place of the file's name."""
    path = config.stop_words
    if path is None or _without_file(path) is not None:
        return config
    if path != "-":
        _check_file(path)
    words = words_in(_COMMENT.sub("", read_text(path)))
    if not words:
        raise UsageError(f"stop_words: {path} lists no word")
    return config.replace(stop_words=_LISTED + ",".join(sorted(words)))


def _check_file(path: str) -> None:
    file = user_path(path)
    if not os.path.lexists(file):
        raise UsageError(f"stop_words: {path!r} is no file, nor auto, nor one of {' '.join(sorted(languages()))}")
    if os.path.isfile(file) and file.stat().st_size > _MOST_BYTES:
        raise UsageError(f"stop_words: {path} is larger than 1 MB")


def _without_file(given: str | None) -> StopWords | None:
    if given is None:
        return StopWords()
    if given.lower() == _AUTO:
        return StopWords(by_page=True)
    if given.startswith(_LISTED):
        return StopWords(words_in(given.removeprefix(_LISTED)))
    codes = []
    for name in given.lower().split(","):
        tag = _LANGUAGE.fullmatch(name.strip())
        if not (tag and tag[1] in languages()):
            return None
        codes.append(tag[1])
    return StopWords(stop_words_of(codes))
