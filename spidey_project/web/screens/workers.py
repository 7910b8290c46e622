"""The live workers and the queue."""

from fastapi import APIRouter, Request, Response

from spidey_project.crawls.status import store_status
from spidey_project.plan.jobs import Status
from spidey_project.web.rendering import render
from spidey_project.web.service import Served

router = APIRouter()


@router.get("/workers")
def workers(request: Request, service: Served) -> Response:
    return render(request, "workers.html", **store_status(service.store, service.store.crawls.all(Status.RUNNING)))
