"""One claimed job of a spider's own, and all that comes of it until its commit."""

from contextvars import ContextVar

from scrapy import Request

from spidey_project.base.errors import Cause, SpideyError, blame, shortened
from spidey_project.base.net.urls import hide_password
from spidey_project.engine.assignment import Assignment
from spidey_project.plan.jobs import ITEMS, START, Lease, Outcome, Result, State
from spidey_project.store.packing import compress

# They are all held until one write commits them, and an endless `start` must not fill the memory.
_MOST_OUTPUTS = 2_000_000


class RequestWork:
    def __init__(self, assignment: Assignment, lease: Lease, request: Request | None) -> None:
        self.assignment = assignment
        self.lease = lease
        # The latest, after any retries.
        self.request = request
        self.outcome = Outcome(State.FETCHED)
        self.is_finished = False
        # Whether the spider middlewares let its response through to the callback.
        self.is_accepted = False
        # Whether the spider has made its Request anew, as an errback may. Then the new one fails in its place, or not.
        self.is_repeated = False
        # In the order in which they were made. None stands for one that the pipelines have not passed.
        self.items: list[str | None] = []
        self._lines: dict[str, list[str]] = {}

    @property
    def maker(self) -> str:
        """The spider's method that it calls."""
        if self.request:
            return getattr(self.request.callback, "__name__", "parse")
        return "start" if self.lease.job.url == START else "a handler of spider_idle"

    @property
    def has_output(self) -> bool:
        return bool(self._lines or self.items)

    def add(self, name: str, line: str) -> None:
        """Raises SpideyError."""
        lines = self._lines.setdefault(name, [])
        lines.append(line)
        if len(lines) > _MOST_OUTPUTS:
            raise SpideyError(f"{self.maker} made over {_MOST_OUTPUTS:,} Requests; spread them over several callbacks")

    def fail(self, cause: Cause, why: BaseException | str, state: State = State.FAILED) -> None:
        """Its items and Requests are kept, as Scrapy keeps those from before an exception."""
        if self.outcome.state is not State.FAILED:
            where = f"{hide_password(self.request.url)}: " if self.request else ""
            # An error may repeat the URL, or a part of it.
            words = (why if isinstance(why, str) else blame(why)).split(" ")
            detail = shortened(where + " ".join(map(hide_password, words)))
            self.outcome = self.outcome._replace(state=state, error=cause, detail=detail)

    def result(self) -> Result:
        lines = self._lines | {ITEMS: [item for item in self.items if item is not None]}
        values = {name: compress("\n".join(each).encode()) for name, each in lines.items() if each}
        is_superseded = self.is_repeated and self.outcome.state is State.FAILED
        return Result(self.lease, Outcome(State.REDIRECTED) if is_superseded else self.outcome, values)


# The job that the running task handles. Scrapy tells a scheduler and a pipeline nothing of what they are given.
current_work: ContextVar[RequestWork | None] = ContextVar("current_work", default=None)


def unfinished_work() -> RequestWork | None:
    """A timer or a task of the user's may outlive the job in which it began."""
    work = current_work.get()
    return work if work and not work.is_finished else None
