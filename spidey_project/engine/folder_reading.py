"""What a parser process does with a batch of files."""

import pickle
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, NamedTuple

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.responses import Answer
from spidey_project.folders.disk import Disk
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.jobs import Frontier, Job, Outcome
from spidey_project.plan.reading import Facts, Reading
from spidey_project.plan.scope import Scope
from spidey_project.processors.base import Processor
from spidey_project.processors.keeping import own_values
from spidey_project.processors.registry import load_processors
from spidey_project.readers.documents import Document, ParsedResponse, Part
from spidey_project.readers.registry import read_document, readable_parts
from spidey_project.store.packing import pack

Values = tuple[Outcome, dict[str, bytes]]


class Terms(NamedTuple):
    config: SpideyConfig
    parts: Part
    # Of the bodies that a processor wants.
    types: set[str]
    # Whether the processors need nothing but a page's facts, and so can be applied here.
    is_repeatable: bool


def read_files(terms: bytes, jobs: list[Job]) -> list[Facts | Values | SpideyError]:
    return _reader(terms).read(jobs)


@lru_cache(maxsize=1)
def _reader(terms: bytes) -> "_FileReader":
    return _FileReader(pickle.loads(terms))


class _FileReader:
    def __init__(self, terms: Terms) -> None:
        config = terms.config
        self._terms = terms
        self._disk = Disk(config)
        self._reading = Reading(config, Scope(config, Frontier()), terms.parts, terms.types.__contains__)
        self._processors = load_processors(config, None) if terms.is_repeatable else {}

    def read(self, jobs: list[Job]) -> list[Facts | Values | SpideyError]:
        """Each step is taken for the whole batch before the next, which keeps its code in the processor's caches."""
        last_step = self._values_of if self._terms.is_repeatable else self._for_processors
        answers = [_attempt(self._answer, job) for job in jobs]
        facts = [_attempt(self._facts_of, *each) for each in zip(jobs, answers, strict=True)]
        return [_attempt(last_step, *each) for each in zip(jobs, facts, strict=True)]

    def _answer(self, job: Job) -> Answer:
        return self._disk.answer(job.address, partial(self._reading.wants_body, job))

    def _facts_of(self, job: Job, answer: Answer) -> Facts:
        reading = self._reading
        content_type = answer.headers.content_type
        outcome = reading.outcome_of(job, answer)
        wanted = reading.wanted_parts(job, outcome, content_type)
        parts = readable_parts(content_type, wanted)
        if parts and answer.body:
            document = read_document(answer.body, reading.rules.reading_url(job.address), content_type, parts)
        else:
            document = Document()
        return reading.facts_of(job, answer, outcome, wanted, document)

    def _for_processors(self, job: Job, facts: Facts) -> Facts:
        is_wanted = facts.answer.headers.content_type in self._terms.types
        return facts if is_wanted else facts._replace(answer=facts.answer._replace(body=None))

    def _values_of(self, job: Job, facts: Facts) -> Values:
        outcome, (status, headers, body, _), document = facts
        if document is None:
            return outcome, {}
        response = ParsedResponse(status, headers, body or b"", document)
        values = own_values(job, document)
        for name, processor in () if job.external else self._processors.items():
            if value := _applied(processor, job.url, response):
                values[name] = pack(value)
        return outcome, values


def _attempt(step: Callable[..., Any], *given: object) -> Any:
    """Give the step's result or its error. The error of the step before is handed on."""
    if isinstance(given[-1], SpideyError):
        return given[-1]
    try:
        return step(*given)
    except SpideyError as error:
        return error


def _applied(processor: Processor[Any], url: str, response: ParsedResponse) -> Any:
    """A repeatable one waits for nothing, so it needs no event loop."""
    try:
        processor.apply(url, response).send(None)
    except StopIteration as returned:
        return returned.value
