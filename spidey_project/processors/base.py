"""The base of every processor."""

from collections.abc import Iterable
from typing import Any, ClassVar, Generic, Self, TypeVar

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part
from spidey_project.store.view import CrawlView

T = TypeVar("T")


class Processor(Generic[T]):
    """Maps each response to a value. `monoid` combines the values in crawl order."""

    name: str = ""
    monoid: Monoid[T]

    async def apply(self, url: str, response: HttpResponse) -> T:
        """The value of one page. It runs on the event loop, and again if a crash loses the value."""
        raise NotImplementedError

    def wants_body(self, content_type: ContentType) -> bool:
        """If no processor wants a body that isn't HTML, it is not downloaded."""
        return True

    def encode(self, value: T) -> Any:
        """`value` as JSON data, for the store and the report."""
        return value

    def decode(self, data: Any) -> T:
        """The inverse of `encode`."""
        value: T = data
        return value


class BuiltinProcessor(Processor[T]):
    """What Spidey's own processors add. It is not public.

    They are given a ParsedResponse whose document has the `parts` they name.
    """

    parts: ClassVar[Part] = Part.NONE

    @classmethod
    def from_config(cls, config: SpideyConfig) -> Self:
        return cls()

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    def conclude(self, values: Iterable[T], view: CrawlView) -> Any:
        """The result, from the pages' values and whatever else the crawl knows."""
        return self.monoid.fold(values)

    def deliver(self, view: CrawlView, config: SpideyConfig) -> None:
        """Put in place whatever the crawl yields besides its reports."""
