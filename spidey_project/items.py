"""The items that go through the pipelines."""

from dataclasses import dataclass


@dataclass
class PageItem:
    """The row of one page, as `-O pages.jsonl` exports it."""

    url: str
    depth: int
    state: str
    status: int | None = None
    redirect_to: str | None = None
    error: str | None = None
