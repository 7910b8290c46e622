"""Scrapy's settings, as far as they are options of Spidey's."""

import json
import logging
import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from spidey_project.base.errors import UsageError, describe
from spidey_project.base.files import check_writable
from spidey_project.base.net.urls import host_of, ip_address, port_of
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
    "DEPTH_PRIORITY": lambda priority: int(str(priority)),
    "HTTPPROXY_ENABLED": values.boolean,
    "RETRY_ENABLED": values.boolean,
    "LOG_LEVEL": lambda level: logging.NullHandler().setLevel(level),  # type: ignore[arg-type]
    "SPIDEY_CRAWLERS": values.whole(1),
    "SPIDEY_LEASE_SECONDS": values.positive_duration,
    "SPIDEY_PARSERS": values.whole(0),
    "SPIDEY_PROGRESS": values.boolean,
}
_ZERO_IS_UNSET = ("DEPTH_LIMIT", "DOWNLOAD_MAXSIZE")
_OF_THE_PROCESS = (
    "ADDONS",
    "DEFAULT_REQUEST_HEADERS",
    "DOWNLOADER_MIDDLEWARES",
    "DOWNLOAD_HANDLERS",
    "EXTENSIONS",
    "FEEDS",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)
# What the project's settings.py sets for itself.
_OF_THE_PROJECT = (
    "BOT_NAME",
    "COMMANDS_MODULE",
    "FEED_EXPORT_ENCODING",
    "NEWSPIDER_MODULE",
    "REMOTE_CONTROL_ENABLED",
    "SPIDER_MODULES",
    "TELNETCONSOLE_ENABLED",
)

# The Scrapy settings that the user set.
UserSettings = Mapping[str, Any]


class _OrdinaryNumber(int):
    pass


class _OrdinaryText(str):
    pass


def ordinary(value: int | str) -> Any:
    """Mark a setting's value as one for ordinary spiders. Scrapy can't tell it from the plain value."""
    return _OrdinaryText(value) if isinstance(value, str) else _OrdinaryNumber(value)


def chosen(settings: UserSettings) -> dict[str, Any]:
    """The settings that are not marked `ordinary`."""
    return {name: value for name, value in settings.items() if not isinstance(value, _OrdinaryNumber | _OrdinaryText)}


def module_settings(name: str, label: str) -> dict[str, Any]:
    """Raises UsageError, which begins with `label`, if the module can't be loaded."""
    try:
        module = import_module(name)
    except Exception as error:
        raise UsageError(f"{label}: {describe(error)}") from error
    return {key: value for key, value in vars(module).items() if key.isupper()}


def added_to_project() -> dict[str, Any]:
    """What a user has put in the project's settings.py."""
    added = {}
    for name, value in chosen(module_settings("spidey_project.settings", "settings.py")).items():
        is_empty = isinstance(value, dict) and not chosen(value)
        if not is_empty and name not in _OF_THE_PROJECT:
            added[name] = value
    return added


def dict_setting(settings: UserSettings, name: str) -> dict[Any, Any]:
    """A setting that is a dict, or JSON from the command line. Raises UsageError."""
    value = settings.get(name) or {}
    try:
        return chosen(dict(json.loads(value) if isinstance(value, str) else value))
    except (TypeError, ValueError):
        raise UsageError(f"{name}: expected a JSON object") from None


def depends_on_process(settings: UserSettings) -> bool:
    """Whether a crawl would go another way in a process that lacks these settings and this environment."""
    if any(dict_setting(settings, name) for name in _OF_THE_PROCESS) or settings.get("FEED_URI"):
        return True
    return uses_proxy(settings) or not values.boolean(settings.get("RETRY_ENABLED", True))


def has_scrapy_settings(settings: UserSettings) -> bool:
    """Whether any is not Spidey's own, and so may bring in a component or a limit that is this process's alone."""
    return not all(name.startswith("SPIDEY_") for name in settings)


def uses_proxy(settings: UserSettings) -> bool:
    # That import is a twentieth of a folder check. Only macOS and Windows have proxies that no variable names.
    if sys.platform == "linux" and not any(name.lower().endswith("_proxy") for name in os.environ):
        return False
    from urllib.request import getproxies

    return bool(getproxies().keys() & {"http", "https"}) and values.boolean(settings.get("HTTPPROXY_ENABLED", True))


def bypasses_proxy(url: str) -> bool:
    """Whether `no_proxy` covers the URL. As in curl, it may name a port or a network."""
    from urllib.request import getproxies, proxy_bypass

    address = ip_address(host_of(url))
    for entry in getproxies().get("no", "").split(","):
        with suppress(ValueError):
            if address and address in ip_network(entry.strip(), strict=False):
                return True
    usual_port = ":443" if url.startswith("https:") else ":80"
    return bool(proxy_bypass(host_of(url) + (port_of(url) or usual_port)))


def setting(settings: UserSettings, name: str) -> Any:
    """One of Spidey's own settings, which may also be environment variables."""
    return settings.get(name) or os.environ.get(name) or None


def lease_seconds(settings: UserSettings) -> float:
    return values.positive_duration(setting(settings, "SPIDEY_LEASE_SECONDS") or 30)


def check_settings(settings: UserSettings) -> None:
    """Scrapy would meet a bad value much later, with a traceback."""
    for name, parse in _SETTING_PARSERS.items():
        if (value := setting(settings, name) if name.startswith("SPIDEY") else settings.get(name)) is not None:
            values.named(name, parse, value)
    for name in _OF_THE_PROCESS:
        dict_setting(settings, name)
    for target in (*dict_setting(settings, "FEEDS"), settings.get("LOG_FILE")):
        if target and not re.search("[:%]", str(target)):
            check_writable(Path(target).parent)


def options_in(settings: UserSettings) -> dict[str, Any]:
    """The options that the settings stand in for."""
    settings = chosen(settings)
    options = {}
    for name, option in SETTING_OPTIONS.items():
        is_unset = name not in settings or (name in _ZERO_IS_UNSET and str(settings[name]) == "0")
        if not is_unset:
            options[option] = settings[name]
    return options
