"""Where notices go. A target's URL holds secrets, so it is never shown, logged or stored."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from spidey_project.base.errors import UsageError
from spidey_project.options.values import FROM_ENVIRONMENT
from spidey_project.store.base import Store

if TYPE_CHECKING:
    from apprise import Apprise

_SECONDS_TO_SEND = 30
# Chat services would call everyone to a headline that has `@channel`.
_MENTION = re.compile(r"(?<![\w/])@(?=[\w&])")


@dataclass(frozen=True)
class Target:
    # The store knows it by this.
    key: str
    # People know it by this.
    name: str
    # Only a process that was given it can deliver.
    url: str | None = field(default=None, repr=False)

    def send(self, title: str, body: str, kind: str) -> str | None:
        """Return why it failed, if it did. Apprise's own words may quote the URL."""
        sender = _sender(self.url or "")
        if not sender:
            return "Apprise does not take its URL"
        title, body = (_MENTION.sub("@\u200b", text) for text in (title, body))
        with sender.notify(body, title, kind, body_format="text", timeout=_SECONDS_TO_SEND) as result:
            if result:
                return None
            status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
        return f"it answered {status[1]}" if status else "it could not be reached, or refused"


def targets_of(given: Iterable[str], store: Store, *, by_name: bool = False) -> list[Target]:
    """Raises UsageError. Only `by_name` is a variable the same target in every process of the store."""
    targets = {}
    for number, spelling in enumerate(given, 1):
        is_variable = spelling.startswith(FROM_ENVIRONMENT)
        url = named_target(spelling).url if is_variable else spelling
        # CI systems make a secret that they withhold an empty variable.
        if not url:
            raise UsageError(f"notify: the environment variable {_variable(spelling)} is not set, or is empty")
        sender = _sender(url)
        if not sender:
            raise UsageError(
                f"notify: {spelling if is_variable else f'target {number}'} is no URL that Apprise takes, "
                "such as mailtos://USER:PASSWORD@HOST, ntfys://HOST/TOPIC or a webhook's"
            )
        name = spelling if is_variable else f"target {number} ({sender[0].service_name})"
        key = spelling if is_variable and by_name else _digest(url, store)
        targets[key] = Target(key, name, url)
    return list(targets.values())


def named_target(spelling: str) -> Target:
    """Give the target `env:NAME`, which has a URL if this process has the variable."""
    return Target(spelling, spelling, os.environ.get(_variable(spelling), "").strip() or None)


def _variable(spelling: str) -> str:
    return spelling.removeprefix(FROM_ENVIRONMENT)


def _digest(url: str, store: Store) -> str:
    """Slow to compute, since the URL may hold a weak password."""
    return hashlib.pbkdf2_hmac("sha256", url.encode(errors="replace"), store.salt, 100_000).hex()[:32]


def _sender(url: str) -> "Apprise":
    """It is empty if the URL is of no use."""
    from apprise import Apprise, AppriseAsset

    # These log URLs, at any level.
    for library in ("apprise", "urllib3", "requests_oauthlib", "oauthlib"):
        logging.getLogger(library).propagate = False
    sender = Apprise(asset=AppriseAsset(app_id="Spidey", app_desc="Spidey", async_mode=False))
    if not sender.add([url]) and url.lower().startswith(("http://", "https://")):
        sender.add([_as_webhook(url)])
    return sender


def _as_webhook(url: str) -> str:
    """Spell a plain web address as Apprise does, for which a parameter with no dash is an option of its own."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    parameters = [(f"-{name}", value) for name, value in parse_qsl(parts.query, keep_blank_values=True)]
    query = urlencode(parameters, quote_via=quote)
    return f"{parts.scheme.replace('http', 'json')}://{parts.netloc}{parts.path}?{query}"
