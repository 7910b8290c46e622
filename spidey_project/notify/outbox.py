"""The notices that wait to be delivered. One is dropped only after its target has taken it."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple
from uuid import uuid4

from spidey_project.base.net.backoff import back_off
from spidey_project.base.wording import counted, printable
from spidey_project.crawls.holds import holding
from spidey_project.crawls.machine import has_died_here
from spidey_project.notify.targets import Target
from spidey_project.store.base import Store, Worker, change, overwrite

logger = logging.getLogger(__name__)

_PREFIX = "outbox/"
_SERVERS = "server-target/"
_HOLD_SECONDS = 30
# A server that has been down for longer has most likely been given other targets.
_SERVER_MAY_REST = 7 * 86400
# Nobody has a target any more that nobody has tried for so long.
_ABANDONED_AFTER = 90 * 86400


class Message(NamedTuple):
    title: str
    lines: Sequence[str]
    # As Apprise has them: info, success, warning or failure.
    kind: str

    def as_text(self) -> tuple[str, str, str]:
        return printable(self.title), "\n".join(map(printable, self.lines)), self.kind


class Notice(NamedTuple):
    """It is stored by name."""

    target: str
    target_name: str
    # The site or the search that it tells of.
    subject: str
    title: str
    body: str
    kind: str
    retry_at: float
    tries: int = 0
    error: str | None = None


def post(store: Store, target: Target, subject: str, message: Message) -> None:
    now = store.now()
    notice = Notice(target.key, target.name, subject, *message.as_text(), retry_at=now)
    overwrite(store.records, f"{_PREFIX}{target.key}/{now:020.6f}/{uuid4().hex[:8]}", notice._asdict())


def waiting(store: Store, target_key: str | None = None) -> dict[str, Notice]:
    prefix = f"{_PREFIX}{target_key}/" if target_key else _PREFIX
    return {key: Notice(**record) for key, record in store.records.all(prefix).items()}


def deliver(store: Store, targets: Iterable[Target]) -> None:
    """Send what waits for those of the targets whose URLs this process has, and say what could not be sent."""
    for target in targets:
        if target.url and waiting(store, target.key):
            with holding(store, f"sending/{target.key}", _HOLD_SECONDS) as other:
                if not other:
                    _send_in_order(store, target)


def _send_in_order(store: Store, target: Target) -> None:
    notices = waiting(store, target.key)
    for sent, (key, notice) in enumerate(notices.items()):
        error = target.send(notice.title, notice.body, notice.kind)
        if error:
            _put_off(store, key, notice, error)
            kept = counted(len(notices) - sent, "notice")
            logger.warning("Not delivered to %s: %s. %s kept, to be tried again.", target.name, error, kept)
            return
        overwrite(store.records, key, None)


def _put_off(store: Store, key: str, notice: Notice, error: str) -> None:
    later = notice._replace(retry_at=store.now() + back_off(notice.tries, 2, 900), tries=notice.tries + 1, error=error)
    change(store.records, key, lambda old: old and later._asdict())


def send_unrecorded(targets: Iterable[Target], message: Message) -> None:
    """Without a store, a message has one try."""
    for target in targets:
        error = target.url and target.send(*message.as_text())
        if error:
            logger.warning("Not delivered to %s: %s.", target.name, error)


def due_targets(store: Store) -> list[str]:
    """Give the keys of the targets whose first notice may be tried now. Those that are long abandoned lose theirs."""
    first: dict[str, Notice] = {}
    notices = waiting(store)
    now = store.now() if notices else 0
    for key, notice in notices.items():
        if first.setdefault(notice.target, notice).retry_at < now - _ABANDONED_AFTER:
            overwrite(store.records, key, None)
    return [target for target, notice in first.items() if notice.retry_at <= now]


def withdraw(store: Store, subject: str) -> None:
    for key, notice in waiting(store).items():
        if notice.subject == subject:
            overwrite(store.records, key, None)


def announce(store: Store, server: Worker, targets: Iterable[Target]) -> None:
    """Ask that a server's targets get the news of every watch, whichever process sees its run end.

    They take the place of those of the servers that ran on this machine before.
    """
    for target in targets:
        record = {"key": target.key, "name": target.name, "seen": store.now(), "server": asdict(server)}
        overwrite(store.records, _SERVERS + target.key, record)
    for key, record in store.records.all(_SERVERS).items():
        if has_died_here(Worker(**record["server"])):
            overwrite(store.records, key, None)


def announced(store: Store) -> list[Target]:
    records = store.records.all(_SERVERS).values()
    return [Target(each["key"], each["name"]) for each in records if each["seen"] > store.now() - _SERVER_MAY_REST]
