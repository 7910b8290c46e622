"""From what users type and save to a SpideyConfig."""

import codecs
import os
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from spidey_project.core import urls
from spidey_project.core.config import SpideyConfig, parse_option
from spidey_project.errors import UsageError
from spidey_project.store import DEFAULT_STORE

# Scrapy settings that stand in for an option that is not given.
SETTING_OPTIONS = {
    "DEPTH_LIMIT": "max_depth",
    "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency",
    "DOWNLOAD_DELAY": "delay",
    "DOWNLOAD_TIMEOUT": "timeout",
    "DOWNLOAD_MAXSIZE": "max_size",
    "RETRY_TIMES": "retries_on_error",
    "ROBOTSTXT_OBEY": "obey_robots",
    "USER_AGENT": "user_agent",
}
_ZERO_IS_UNSET = ("DEPTH_LIMIT", "DOWNLOAD_MAXSIZE")

# The Scrapy settings that the user set.
UserSettings = Mapping[str, Any]


def setting(settings: UserSettings, name: str) -> Any:
    """One of Spidey's own settings, which may also be environment variables."""
    return settings.get(name) or os.environ.get(name) or None


def store_url(given: str | None, settings: UserSettings) -> str:
    return str(given or setting(settings, "SPIDEY_STORE") or DEFAULT_STORE)


def given_options(arguments: Mapping[str, Any], settings: UserSettings) -> dict[str, Any]:
    """The options that the user gave: arguments over the `config` file over Scrapy settings."""
    options = {
        option: settings[name]
        for name, option in SETTING_OPTIONS.items()
        if name in settings and not (name in _ZERO_IS_UNSET and str(settings[name]) == "0")
    }
    if path := arguments.get("config"):
        options |= _read_config(path)
    return options | {name: value for name, value in arguments.items() if name != "config"}


def build_config(options: Mapping[str, Any]) -> SpideyConfig:
    return with_targets(SpideyConfig(**options))


def with_targets(config: SpideyConfig) -> SpideyConfig:
    """`config` with the URLs of its `targets` file among its start URLs."""
    if config.targets:
        listed = []
        for where, word in read_targets(config.targets):
            try:
                listed.append(urls.start_url(word))
            except ValueError as error:
                raise UsageError(f"{where}: {error}") from None
        config = config.replace(url=(*config.url, *listed), targets=None)
    if not config.url:
        raise UsageError("url: give at least one start URL")
    return config


def read_targets(path: str) -> Iterator[tuple[str, str]]:
    """Each URL in a targets file, with its place for messages."""
    for number, line in enumerate(read_text(path).splitlines(), 1):
        for word in re.sub(r"(^|\s)#.*", "", line.replace("\u200b", "")).split():
            # Spreadsheets quote cells, and end rows with separators.
            if url := word.rstrip(",;").strip("\"'<>“”") if not word[0].isalnum() else word:
                yield f"{path}, line {number}", url


def read_text(path: str) -> str:
    """A text file as any editor saves it. `-` is standard input."""
    try:
        data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    else:
        encoding = "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}, line {line}: not UTF-8 or UTF-16 text; save the file as UTF-8") from None
    return re.sub(r"\r\n?", "\n", text.replace("\ufeff", "").rstrip("\x1a"))


def _read_config(path: str) -> dict[str, Any]:
    text = read_text(path)
    try:
        options = {name.replace("-", "_"): value for name, value in tomllib.loads(text).items()}
        return {name: parse_option(name, value) for name, value in options.items()}
    except (tomllib.TOMLDecodeError, UsageError) as error:
        raise UsageError(f"{path}: {error}") from None
