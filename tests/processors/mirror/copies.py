"""Reading back a mirror and a WARC."""

from typing import NamedTuple

from warcio.archiveiterator import ArchiveIterator


class Record(NamedTuple):
    url: str
    status: str
    headers: dict
    payload: bytes


def tree(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def records(path):
    """The responses, with their digests checked and without their dates."""
    found = []
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            payload = record.raw_stream.read()
            assert record.rec_headers.protocol == "WARC/1.1"
            assert record.digest_checker.passed
            if record.rec_type == "response":
                headers = {name: value for name, value in record.http_headers.headers if name != "Date"}
                url = record.rec_headers["WARC-Target-URI"]
                found.append(Record(url, record.http_headers.get_statuscode(), headers, payload))
    return found
