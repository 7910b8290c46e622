"""Pages that wait for their commit."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spidey_project.plan.jobs import Lease, Outcome, Result
from spidey_project.store.packing import compress_all


class Finished(NamedTuple):
    lease: Lease
    outcome: Outcome
    # Its values that are not compressed yet, and those that are.
    plain: Mapping[str, bytes]
    packed: Mapping[str, bytes]


def results_of(pages: Sequence[Finished]) -> list[Result]:
    """Compress the pages' values. In a thread, that takes no time from the event loop."""
    compressed = iter(compress_all([data for page in pages for data in page.plain.values()]))
    results = []
    for lease, outcome, plain, packed in pages:
        values = {name: next(compressed) for name in plain}
        results.append(Result(lease, outcome, {**packed, **values}))
    return results
