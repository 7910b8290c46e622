"""Where crawls and cached pages are kept."""

from pathlib import Path

from spidey_project.base.errors import UsageError, require
from spidey_project.base.files import user_path
from spidey_project.base.net.urls import hide_password
from spidey_project.options.settings import UserSettings, setting
from spidey_project.store.base import Intent, Store

DEFAULT_STORE = "sqlite:///.spidey/spidey.db"
# Private to the process, and gone when it is closed.
TEMPORARY_STORE = "sqlite://"


def open_store(url: str, *, create: bool = True, intent: Intent = Intent.WRITING) -> Store:
    """Without `create`, a store that does not exist reads as an empty one, and no file is made."""
    if is_server(url):
        require("pymongo", extra="mongo", purpose="a mongodb:// store")
        from spidey_project.store.mongo import MongoStore

        return MongoStore(url)

    from spidey_project.store.sqlite import SqliteStore

    if url == TEMPORARY_STORE:
        return SqliteStore(None)
    path = sqlite_path(url)
    return SqliteStore(path if create or path.exists() else None, intent)


def store_url(given: str | None, settings: UserSettings) -> str:
    return str(given or setting(settings, "SPIDEY_STORE") or DEFAULT_STORE)


def store_flag(url: str | None) -> str:
    """Give what a suggested command needs to find this store."""
    return f" --store {hide_password(url)}" if url and url != DEFAULT_STORE else ""


def is_server(url: str) -> bool:
    return url.startswith(("mongodb://", "mongodb+srv://"))


def sqlite_path(url: str) -> Path:
    path = url.removeprefix("sqlite:///")
    if not path or path == url:
        raise UsageError(f"store: expected sqlite:///PATH or mongodb://HOST/NAME, not {hide_password(url)!r}")
    return user_path(path)
