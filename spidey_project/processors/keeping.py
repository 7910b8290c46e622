"""How the pages' values wait for the fold."""

from array import array
from collections.abc import Iterator
from functools import partial
from typing import Any

from spidey_project.base.errors import SpideyError, describe
from spidey_project.processors.base import Processor
from spidey_project.store.packing import decode, encode, unpack
from spidey_project.store.view import CrawlView


class HeadStart:
    """The fold of some pages' values, made while the crawl ran. It suits only plain values whose order is no matter."""

    def __init__(self, folded: Any) -> None:
        self._folded = folded
        self._covered = array("q")

    def cover(self, place: int, data: bytes) -> None:
        """Say that the fold holds a value, as it was given to the store."""
        self._covered.append(hash((place, data)))

    def read(self, name: str, view: CrawlView) -> Iterator[Any]:
        """Stream the fold and the values that it lacks. If the store refused one of its values, it is of no use."""
        stored = partial(view.store.jobs.values, view.crawl.id, name)
        covered = set(self._covered)
        if covered and sum(hash(row) in covered for row in stored()) == len(self._covered):
            yield self._folded
        else:
            covered.clear()
        yield from (unpack(row[1]) for row in stored() if hash(row) not in covered)


class StoredValues:
    """Values go into the store as JSON."""

    def __init__(self) -> None:
        # By the processor's name.
        self.head_starts: dict[str, HeadStart] = {}

    def keep(self, name: str, processor: Processor[Any], value: Any) -> bytes | None:
        """Give what to compress and commit for `value`. Raises SpideyError if it would not come back equal."""
        if processor.has_plain_values:
            return encode(value) if value else None
        return self._encode(name, processor, value)

    def read(self, name: str, processor: Processor[Any], view: CrawlView) -> Iterator[Any]:
        """Stream the committed values in crawl order."""
        if name in self.head_starts:
            yield from self.head_starts[name].read(name, view)
            return
        for _, data in view.values(name):
            yield data if processor.has_plain_values else self._restore(processor, data)

    def _encode(self, name: str, processor: Processor[Any], value: Any) -> bytes:
        try:
            data = encode(processor.encode(value))
            if processor.decode(decode(data)) == value:
                return data
            problem = "it would not come back equal"
        except Exception as error:
            problem = describe(error)
        raise SpideyError(
            f"the processor {name!r} gave a {type(value).__name__} that can't be stored as JSON ({problem}); "
            "define its encode and decode methods"
        )

    def _restore(self, processor: Processor[Any], data: Any) -> Any:
        return processor.decode(data)


class LiveValues(StoredValues):
    """For a library call with no store: values stay the objects they are, and a number is committed."""

    def __init__(self) -> None:
        super().__init__()
        self._values: list[Any] = []

    def _encode(self, name: str, processor: Processor[Any], value: Any) -> bytes:
        self._values.append(value)
        return encode(len(self._values) - 1)

    def _restore(self, processor: Processor[Any], data: Any) -> Any:
        return self._values[data]
