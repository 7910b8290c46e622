"""A parser process: it reads pages from standard input until that closes, so it ends with its parent."""

import os
import pickle
import struct
from contextlib import suppress

from spidey_project.net.responses import ContentType
from spidey_project.readers.documents import Document, Part
from spidey_project.readers.registry import read_document
from spidey_project.tuning import tune_collector

LENGTH = struct.Struct("!Q")


def frame(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return LENGTH.pack(len(data)) + data


def parse(url: str, body: bytes, content_type: str, parts: int) -> Document:
    return read_document(url, body, ContentType.parse(content_type), Part(parts))


def main() -> None:
    # The crawling process has the work that can't be shared, so it goes first.
    os.nice(10)
    tune_collector()
    with suppress(OSError, EOFError), open(0, "rb", buffering=1 << 18) as pages, open(1, "wb") as documents:
        documents.write(frame(None))
        documents.flush()
        while pages.read(LENGTH.size):
            request = pickle.load(pages)
            try:
                documents.write(frame(parse(*request)))
            except Exception:
                # The parent parses it again, and so has the exception as its own.
                documents.write(frame(None))
            documents.flush()
