"""`word-counter`: word → count."""

from collections import Counter
from itertools import islice
from typing import Self

from spidey_project.net.responses import ContentType, HttpResponse
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import Monoid
from spidey_project.readers.documents import Part, document_of
from spidey_project.readers.words import Words, count_words, fold_case


class WordCounter(Processor[Words]):
    name = "word-counter"
    monoid = Monoid[Words](identity=Counter, combine=lambda a, b: count_words((a, b)), bulk=count_words)
    has_plain_values = True
    document_parts = Part.WORDS

    def __init__(self, *, ignore_case: bool = False) -> None:
        self._ignore_case = ignore_case

    @classmethod
    def for_crawl(cls, config: SpideyConfig) -> Self:
        return cls(ignore_case=config.fold_case)

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> Words:
        words = document_of(response).words if response.is_success else ""
        return fold_case(words) if self._ignore_case else words

    def finish_result(self, folded: Words, crawl: StoredCrawl) -> dict[str, int]:
        counts = count_words([folded])
        return dict(sorted(counts.items(), key=lambda pair: (-pair[1], pair[0])))

    def summarize_result(self, result: dict[str, int], crawl: StoredCrawl) -> Summary | None:
        top = list(islice(result.items(), 10))
        if not top:
            return None
        listed = ", ".join(f"{word} {count:,}" for word, count in top[:8])
        return Summary(f"Top words: {listed}", "Top words", top)
