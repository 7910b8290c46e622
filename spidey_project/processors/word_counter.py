"""`word-counter`: word → count."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, Self

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import BuiltinProcessor
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.readers.words import Words, count_words, fold_case
from spidey_project.store.view import CrawlView


class WordCounter(BuiltinProcessor[Words]):
    name = "word-counter"
    monoid = Monoid[Words](identity=Counter, combine=lambda a, b: count_words((a, b)), bulk=count_words)
    parts = Part.WORDS

    def __init__(self, *, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case

    @classmethod
    def from_config(cls, config: SpideyConfig) -> Self:
        return cls(ignore_case=config.fold_case)

    def wants_body(self, content_type: ContentType) -> bool:
        return content_type == "text/plain"

    async def apply(self, url: str, response: HttpResponse) -> Words:
        words = document_of(response).words if response.is_success else ""
        return fold_case(words) if self._ignore_case else words

    def conclude(self, values: Iterable[Words], view: CrawlView) -> Any:
        return dict(sorted(count_words(values).items(), key=lambda pair: (-pair[1], pair[0])))
