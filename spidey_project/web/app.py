"""The application: routes, guards and how errors are answered."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from spidey_project.base.errors import SpideyError, UsageError
from spidey_project.base.version import VERSION
from spidey_project.web import api, metrics
from spidey_project.web.guards import Guard
from spidey_project.web.limits import BodyLimit
from spidey_project.web.rendering import is_for_programs, own_path, problem, see_other
from spidey_project.web.screens import (
    accepting,
    deleting,
    feeds,
    login,
    news,
    pages,
    results,
    schedules,
    search,
    sites,
    spiders,
    starting,
    static,
    workers,
)
from spidey_project.web.service import Service


def create_app(service: Service, guard: Guard) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from another host.
    app = FastAPI(title="Spidey", version=VERSION, docs_url=None, redoc_url=None)
    app.state.service, app.state.guard = service, guard
    app.add_middleware(BodyLimit)
    app.middleware("http")(guard)
    app.include_router(api.router)
    app.include_router(metrics.router)
    of_sites = (sites, schedules, spiders, starting, results, accepting, deleting, pages)
    for screen in (*of_sites, news, search, feeds, workers, login, static):
        app.include_router(screen.router, include_in_schema=False)

    @app.exception_handler(SpideyError)
    def refuse(request: Request, error: SpideyError) -> Response:
        return problem(request, 422 if isinstance(error, UsageError) else 503, str(error))

    @app.exception_handler(HTTPException)
    def explain(request: Request, error: HTTPException) -> Response:
        path = request.scope["path"]
        if error.status_code == 405 and request.method == "GET" and not is_for_programs(path):
            # A form that was refused leaves its own address in the browser.
            return see_other(own_path(path.rpartition("/")[0]))
        return problem(request, error.status_code, error.detail)

    @app.exception_handler(RequestValidationError)
    def name_the_field(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        if isinstance(error.body, bytes):
            return problem(request, 422, "body: send JSON, with Content-Type: application/json")
        return problem(request, 422, f"{first['loc'][-1] if first['loc'][0] != 'body' else 'body'}: {first['msg']}")

    return app
