"""Scrapy's settings, as far as they are options of Spidey's."""

import logging
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spidey_project.files import check_writable
from spidey_project.options import values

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
_SETTING_PARSERS: Mapping[str, values.Parser[object]] = {
    "CONCURRENT_REQUESTS": values.whole(0),
    "LOG_LEVEL": lambda level: logging.NullHandler().setLevel(level),  # type: ignore[arg-type]
    "SPIDEY_LEASE_SECONDS": values.positive_duration,
    "SPIDEY_PARSERS": values.whole(0),
    "SPIDEY_PROGRESS": values.boolean,
}
_ZERO_IS_UNSET = ("DEPTH_LIMIT", "DOWNLOAD_MAXSIZE")

# The Scrapy settings that the user set.
UserSettings = Mapping[str, Any]


def setting(settings: UserSettings, name: str) -> Any:
    """One of Spidey's own settings, which may also be environment variables."""
    return settings.get(name) or os.environ.get(name) or None


def check_settings(settings: UserSettings) -> None:
    """Scrapy would meet a bad value much later, with a traceback."""
    for name, parse in _SETTING_PARSERS.items():
        if (value := setting(settings, name) if name.startswith("SPIDEY") else settings.get(name)) is not None:
            values.named(name, parse, value)
    feeds = settings.get("FEEDS")
    for target in (*(feeds if isinstance(feeds, Mapping) else ()), settings.get("LOG_FILE")):
        if target and not re.search("[:%]", str(target)):
            check_writable(Path(target).parent)


def options_in(settings: UserSettings) -> dict[str, Any]:
    """The options that the settings stand in for."""
    options = {}
    for name, option in SETTING_OPTIONS.items():
        is_unset = name not in settings or (name in _ZERO_IS_UNSET and str(settings[name]) == "0")
        if not is_unset:
            options[option] = settings[name]
    return options
