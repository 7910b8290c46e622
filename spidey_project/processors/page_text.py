"""`page-text`: writes each page's main content to pages.jsonl. Its result lists their URLs."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from spidey_project.base.errors import install_advice
from spidey_project.base.files import write_atomically
from spidey_project.base.net.responses import ContentType, HttpResponse
from spidey_project.base.wording import counted, short_path
from spidey_project.news.search.language import detect_language
from spidey_project.options.values import language_code
from spidey_project.processors.base import Processor, StoredCrawl, Summary
from spidey_project.processors.monoids import list_monoid
from spidey_project.readers.documents import PDF, Part, document_of
from spidey_project.readers.registry import READERS

FILE_NAME = "pages.jsonl"
# JSON allows these inside a string, but some readers of lines would split it there.
_LINE_ENDS = "\x85\u2028\u2029"

Row = dict[str, str]


class PageTexts(Processor[list[Any]]):
    name = "page-text"
    monoid = list_monoid()
    has_plain_values = True
    is_repeatable = True
    document_parts = Part.MARKDOWN

    def wants_body(self, content_type: ContentType) -> bool:
        return False

    async def apply(self, url: str, response: HttpResponse) -> list[Row]:
        page = document_of(response)
        if page.markdown is None:
            return []
        language = language_code(page.language)
        return [{"url": url, "title": page.title, "language": language, "text": page.text, "markdown": page.markdown}]

    def review_values(self, values: Iterable[list[Row]], crawl: StoredCrawl) -> Iterator[list[str]]:
        """Fold only the URLs, since a site's texts may not fit in memory. `write_files` streams those again."""
        return ([row["url"] for row in rows] for rows in values)

    def summarize_result(self, result: list[str], crawl: StoredCrawl) -> Summary:
        line = f"Text of {counted(len(result), 'page')}"
        if crawl.config.output_dir:
            line += f" in {Path(short_path(crawl.config.output_dir), FILE_NAME)}"
        pdfs = {page.url for page in crawl.pages() if page.content_type == PDF and page.status == 200}
        unread = pdfs.difference(result)
        if unread:
            reason = "locked or damaged" if PDF in READERS else install_advice("pdf")
            line += f"; {counted(len(unread), 'PDF')} not read ({reason})"
        return Summary(line)

    def reserve_files(self, result: list[str], crawl: StoredCrawl) -> list[str]:
        return [FILE_NAME]

    def write_files(self, result: list[str], crawl: StoredCrawl) -> None:
        if crawl.config.output_dir:
            lines = (_line(row) for rows in crawl.values(self) for row in rows)
            write_atomically(Path(crawl.config.output_dir, FILE_NAME), lines)


def _line(row: Row) -> bytes:
    # Guessed here, so that only one process loads the model.
    language = row["language"] or detect_language(row["text"])
    line = json.dumps(row | {"language": language}, ensure_ascii=False)
    for character in _LINE_ENDS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line.encode(errors="replace") + b"\n"
