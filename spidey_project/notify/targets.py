"""Where notices go. A target's URL holds secrets, so it is never shown, logged or stored."""

import hashlib
import logging
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from spidey_project.base.errors import UsageError
from spidey_project.options.values import FROM_ENVIRONMENT
from spidey_project.store.base import Store

if TYPE_CHECKING:
    from apprise import Apprise

_SECONDS_TO_SEND = 30
_WEB_ADDRESS = re.compile(r"http(?P<secure>s?)://(?P<authority>[^/?#]+)(?P<rest>[^#]*)", re.IGNORECASE)
# The target works, and will never take this text.
_REFUSALS = ("400", "413", "422")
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
        # One notice that is too long must not hold up all that follow it.
        for text in (body, "The details were refused by this service. They are in the run's report."):
            with sender.notify(text, title, kind, body_format="text", timeout=_SECONDS_TO_SEND) as result:
                if result:
                    return None
                status = re.search(r"error=(\d{3})\b", " ".join(entry.message for entry in result.logs()))
            if not (status and status[1] in _REFUSALS):
                break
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
    # A redirect would turn a POST into a GET, whose success would pass for delivery.
    sender = Apprise(asset=AppriseAsset(app_id="Spidey", app_desc="Spidey", async_mode=False, http_redirects=False))
    webhook = None if sender.add([url]) else _WEB_ADDRESS.match(url)
    if webhook and sender.add([f"json{webhook['secure'].lower()}://{webhook['authority']}"]):
        # Apprise would take a parameter for an option of its own.
        sender[0].fullpath = "/" + webhook["rest"].removeprefix("/")
    return sender
