"""Answers for people and for programs."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, Generic, TypeVar
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import Depends, HTTPException, Query, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse

from spidey_project.base.errors import shortened
from spidey_project.reports.templating import environment
from spidey_project.web.advice import in_form_words

T = TypeVar("T")

Offset = Annotated[int, Query(ge=0, le=10_000_000)]
_MOST_FIELDS = 100
# A browser reads `//host`, `/\host` and the like as another site.
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,20000}")


def path_with(path: str, /, **query: object) -> str:
    """Add a query to a path, leaving out its empty values."""
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def crawl_path(crawl_id: str, rest: str = "", /, **query: object) -> str:
    return path_with(f"/crawls/{quote(crawl_id, safe='')}{rest}", **query)


_templates = environment("spidey_project.web", "spidey_project.reports")
_templates.filters["advice"] = in_form_words
_templates.globals |= {"crawl_path": crawl_path, "path_with": path_with, "new_form_id": secrets.token_hex}


def render(request: Request, template: str, status: int = 200, /, **context: Any) -> Response:
    page = _templates.get_template(template).render(context, request=request, given=request.query_params)
    return HTMLResponse(page.encode(errors="replace"), status)


def own_path(given: str) -> str:
    return given if _OWN_PATH.fullmatch(given) else "/"


def see_other(path: str) -> Response:
    return RedirectResponse(path, 303)


def is_for_programs(path: str) -> bool:
    return path.startswith(("/api/", "/metrics"))


def problem(request: Request, status: int, message: str) -> Response:
    message = shortened(message)
    if is_for_programs(request.scope["path"]):
        return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
    return render(request, "problem.html", status, message=message, code=status)


@dataclass(frozen=True)
class Paged(Generic[T]):
    """One page of a list, with the links to its neighbours."""

    items: Sequence[T]
    previous: str | None
    next: str | None

    @classmethod
    def of(cls, request: Request, rest: Iterable[T], offset: int, size: int, name: str = "offset") -> "Paged[T]":
        """`rest` is the list from `offset` on. `name` is that of the offset in the query."""

        def link(to: int) -> str:
            return f"?{request.url.include_query_params(**{name: to}).query}"

        items = list(islice(rest, size + 1))
        previous = link(max(0, offset - size)) if offset else None
        return cls(items[:size], previous, link(offset + size) if len(items) > size else None)


async def _form_fields(request: Request) -> dict[str, str]:
    """A posted form's fields that are not empty."""
    try:
        return dict(parse_qsl((await request.body()).decode(errors="replace"), max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise HTTPException(422, "No form here has so many fields.") from None


Form = Annotated[dict[str, str], Depends(_form_fields)]
