"""How the pages' values wait for the fold."""

from typing import Any

from spidey_project.errors import SpideyError, describe
from spidey_project.processors.base import BuiltinProcessor, Processor
from spidey_project.store.packing import pack, unpack
from spidey_project.store.view import CrawlView


class StoredValues:
    """Values go into the store as JSON."""

    def keep(self, name: str, processor: Processor[Any], value: Any) -> bytes | None:
        """What to commit for `value`. Raises SpideyError if it would not come back equal."""
        if isinstance(processor, BuiltinProcessor):
            return pack(value) if value else None
        try:
            data = pack(processor.encode(value))
            problem = "" if processor.decode(unpack(data)) == value else "it would not come back equal"
        except Exception as error:
            problem = describe(error)
        if problem:
            raise SpideyError(
                f"the processor {name!r} gave a {type(value).__name__} that can't be stored as JSON ({problem}); "
                "define its encode and decode methods"
            )
        return data

    def restore(self, processor: Processor[Any], data: Any) -> Any:
        return processor.decode(data)

    def fold(self, name: str, processor: Processor[Any], view: CrawlView) -> Any:
        """The processor's result: the committed values, streamed and combined in crawl order."""
        values = (self.restore(processor, data) for _, data in view.values(name))
        if isinstance(processor, BuiltinProcessor):
            return processor.conclude(values, view)
        try:
            return processor.monoid.fold(values)
        except SpideyError:
            raise
        except Exception as error:
            raise SpideyError(f"the processor {name!r} failed to combine its values: {describe(error)}") from error


class LiveValues(StoredValues):
    """For a library call with no store: values stay the objects they are, and a number is committed."""

    def __init__(self) -> None:
        self._values: list[Any] = []

    def keep(self, name: str, processor: Processor[Any], value: Any) -> bytes | None:
        if isinstance(processor, BuiltinProcessor):
            return super().keep(name, processor, value)
        self._values.append(value)
        return pack(len(self._values) - 1)

    def restore(self, processor: Processor[Any], data: Any) -> Any:
        return data if isinstance(processor, BuiltinProcessor) else self._values[data]
