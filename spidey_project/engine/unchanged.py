"""Taking over the last run's values for a page that has not changed, so that it is not parsed again."""

import hashlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from spidey_project.base.errors import ExitCode, StoreError
from spidey_project.base.net.responses import Headers
from spidey_project.base.net.urls import is_file
from spidey_project.crawls.runs import Run
from spidey_project.options.config import OPTIONS
from spidey_project.plan.jobs import OWN_VALUES, Job, Outcome, Status
from spidey_project.readers.documents import Part
from spidey_project.store.base import Committed

# All that a reader or a repeatable processor looks at.
_HEADERS = ("content-type", "content-language", "link", "refresh", "x-robots-tag")
# The packages that make a page's values.
_CODE = ("base", "engine", "plan", "processors", "readers")
_LIBRARIES = ("ada-url", "pypdfium2", "pyromark", "tinycss2", "turbohtml", "w3lib")


class UnchangedPages:
    def __init__(self, run: Run) -> None:
        """It blocks."""
        self._run = run
        self._found: dict[int, Committed] = {}
        self._terms = _terms_of(run) if run.is_repeatable and run.config.url and not run.config.render else None
        complete = run.store.crawls.all(Status.COMPLETE) if self._terms else []
        runs = [each for each in complete if each.series == run.crawl.series and each.id != run.crawl.id]
        # A run that failed has few pages to offer.
        self._last = max(runs, key=lambda each: (each.exit_code != ExitCode.FAILED, each.created), default=None)

    def look_up(self, jobs: Sequence[Job]) -> None:
        """Read what the last run has for jobs that were just claimed. It blocks."""
        own = [job for job in jobs if not (job.external or is_file(job.url))]
        if not (self._last and own):
            return
        names = [*OWN_VALUES, *self._run.processors]
        # It may be pruned at any moment, and then the pages are read as new ones.
        with suppress(StoreError):
            found = self._run.store.jobs.committed(self._last.id, [job.url for job in own], names)
            self._found.update({job.place: found[job.key] for job in own if job.key in found})

    def with_inputs(self, outcome: Outcome, headers: Headers, parts: Part) -> Outcome:
        """Add the digest of all that a fetched page's values are made from, if nothing else enters them."""
        if self._terms is None:
            return outcome
        seen = list(map(headers.getlist, _HEADERS))
        return outcome._replace(
            inputs_digest=_digest(f"{self._terms} {parts.value} {outcome.status} {outcome.digest} {seen}")
        )

    def take_over(self, job: Job, outcome: Outcome) -> tuple[Outcome, dict[str, bytes]] | None:
        """Give the page's outcome and values, if the last run made them from the same inputs."""
        earlier = self._found.get(job.place)
        if not (earlier and outcome.inputs_digest and earlier.page.outcome.inputs_digest == outcome.inputs_digest):
            return None
        return earlier.page.outcome, earlier.values

    def forget(self, job: Job) -> None:
        self._found.pop(job.place, None)


def _terms_of(run: Run) -> str:
    """Give the digest of what is the same for every page of a run."""
    fixed = [getattr(run.config, name) for name, spec in OPTIONS.items() if spec.is_fixed]
    return _digest(f"{_version_of_readers()} {run.crawl.series} {fixed}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


@cache
def _version_of_readers() -> str:
    """It is taken from the code itself, so that no change to a reader can leave stale values in use."""
    from importlib import metadata, resources

    digest = hashlib.sha256(sys.version.encode())
    for library in _LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{library} {metadata.version(library)}".encode())
    rest = [resources.files("spidey_project") / package for package in _CODE]
    while rest:
        each = rest.pop()
        if each.name.endswith(".py"):
            digest.update(each.read_bytes())
        elif each.is_dir() and each.name != "__pycache__":
            rest += sorted(each.iterdir(), key=lambda child: child.name)
    return digest.hexdigest()
