"""Answers for people and for programs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar
from urllib.parse import parse_qs, quote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from spidey_project.reports.templating import environment

T = TypeVar("T")


def crawl_path(crawl_id: str, rest: str = "", **query: object) -> str:
    return f"/crawls/{quote(crawl_id, safe='')}{rest}{'?' * bool(query)}{urlencode(query)}"


_templates = environment("spidey_project.web", "spidey_project.reports")
_templates.globals["crawl_path"] = crawl_path


def render(template: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(context).encode(errors="replace"), status)


def problem(request: Request, status: int, message: str) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
    return render("problem.html", status, message=message, code=status)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list, with the links to its neighbours."""

    items: Sequence[T]
    previous: str | None
    next: str | None

    @classmethod
    def of(cls, request: Request, from_offset: Sequence[T], offset: int, size: int) -> "Paged[T]":
        """`from_offset` has at least one item more than `size` if there is a next page."""

        def link(to: int) -> str:
            return f"?{request.url.include_query_params(offset=to).query}"

        has_next = len(from_offset) > size
        return cls(
            from_offset[:size],
            link(max(0, offset - size)) if offset else None,
            link(offset + size) if has_next else None,
        )


Form = dict[str, list[str]]


async def form_fields(request: Request) -> Form:
    """A posted form's fields that are not empty."""
    return parse_qs((await request.body()).decode(errors="replace"))
