"""Running the web server, with its chores and its local worker."""

import asyncio
import signal
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import uvicorn
from scrapy.utils.log import configure_logging

from spidey_project.base.chores import chores
from spidey_project.base.errors import SpideyError, describe
from spidey_project.engine.launch import new_crawler, run_crawler
from spidey_project.engine.session import session_of
from spidey_project.spiders.worker import WorkerSpider
from spidey_project.web.app import create_app
from spidey_project.web.guards import Guard
from spidey_project.web.polling import keep_polling
from spidey_project.web.service import Service


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        reason = (error.strerror or str(error)).partition(" (while")[0]
        raise SpideyError(f"cannot listen on {host}, port {port}: {reason}") from None


async def serve(
    service: Service,
    guard: Guard,
    listener: socket.socket,
    settings: Mapping[str, Any],
    worker: Mapping[str, Any] | None,
    poller: Mapping[str, Any] | None,
) -> None:
    """Until SIGINT or SIGTERM. `worker` and `poller` hold the arguments of those, if there are to be local ones."""
    config = uvicorn.Config(create_app(service, guard), log_level="warning", timeout_graceful_shutdown=2, ws="none")
    server = uvicorn.Server(config)
    # uvicorn raises a signal again once it has shut down, which would end the process before the worker.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, server.handle_exit)
    crawler = new_crawler(WorkerSpider, {**settings, "SPIDEY_SUMMARY": "none"})
    # A crawler adds a handler that only counts, after which Python prints no warning by itself.
    configure_logging(crawler.settings)
    working = asyncio.create_task(run_crawler(crawler, **worker) if worker else asyncio.Event().wait())
    tasks: list[asyncio.Task[Any]] = [working]
    if poller:
        tasks.append(asyncio.create_task(keep_polling(service.store, settings, poller)))
    for task in tasks:
        # A page whose worker has failed would take crawls and never run them.
        task.add_done_callback(lambda _: setattr(server, "should_exit", True))
    try:
        with chores(service.tend), service.keeper.at_work():
            await server.serve([listener])
    finally:
        for task in tasks:
            task.cancel()
        for task in tasks:
            with suppress(asyncio.CancelledError):
                await task
    error = session_of(crawler).error if crawler.spider else None
    if error:
        raise SpideyError(f"the local worker failed: {describe(error)}")
