"""The items that go through the pipelines."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from spidey_project.plan.jobs import Lease, Outcome
from spidey_project.readers.documents import ParsedResponse

if TYPE_CHECKING:
    from spidey_project.worker.assignment import Assignment


@dataclass(slots=True)
class PageWork:
    """A claimed page on its way to being committed."""

    assignment: "Assignment"
    lease: Lease
    outcome: Outcome = field(default_factory=Outcome)
    # None unless the page was fetched.
    response: ParsedResponse | None = None
    values: dict[str, bytes] = field(default_factory=dict)


@dataclass
class PageItem:
    """One page. Its fields are what `-O pages.jsonl` exports."""

    url: str
    depth: int
    state: str = ""
    status: int | None = None
    redirect_to: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, work: PageWork) -> "PageItem":
        item = cls(work.lease.job.url, work.lease.job.depth)
        item.show(work)
        return item

    def show(self, work: PageWork) -> None:
        """Take the fields from `work`, which rides along without being one."""
        self.work = work
        outcome = work.outcome
        self.state, self.status, self.redirect_to = (
            outcome.state.value,
            outcome.status,
            outcome.redirect_to or None,
        )
        self.error = outcome.error and str(outcome.error)
