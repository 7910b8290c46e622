"""A body as text, with the way back from each character to its bytes."""

import codecs
import re
from array import array
from collections.abc import Iterable
from functools import cached_property

from spidey_project.base.net.encodings import BOMS, decode
from spidey_project.base.net.responses import ContentType

UNDECODED = re.compile("[\udc80-\udcff]")
_LABEL = re.compile(r"[\w.:-]+", re.ASCII)
# A tag before the doctype would put the page in quirks mode.
_PROLOGUE = re.compile(
    rb"(?:\s++|<!--.*?-->|<\?[^>]*+>|<!doctype[^>]*+>|<(?:html|head)(?:\s[^>]*+)?>)*+",
    re.IGNORECASE | re.DOTALL,
)
_DECLARED_WITHIN = 900


class Source:
    def __init__(self, body: bytes, content_type: ContentType) -> None:
        self._body = body
        self._type = content_type
        self.encoding = self._encoding(content_type.charset)
        self.text = body.decode(self.encoding, "surrogateescape" if self.encoding == "utf-8" else "replace")

    @cached_property
    def readable(self) -> str:
        """What a parser is given. Each character stands where it does in `text`, or one earlier if that has a BOM."""
        return UNDECODED.sub("\ufffd", self.text).removeprefix("\ufeff")

    def byte_offsets(self, positions: Iterable[int]) -> dict[int, int]:
        """Give where each of these positions in `text` lies in the body."""
        if len(self.text) == len(self._body):
            return {position: position for position in positions}
        if self.encoding != "utf-8":
            starts = self._character_starts()
            return {position: starts[position] for position in positions}
        offsets = {}
        previous = offset = 0
        for position in sorted(positions):
            offset += len(self.text[previous:position].encode(errors="surrogateescape"))
            offsets[position] = offset
            previous = position
        return offsets

    def declaration(self) -> tuple[int, str] | None:
        """Give an offset and what to insert there, if the text would be misread without its header's charset."""
        charset = self._type.charset
        if not charset or self._body.startswith(BOMS) or not _LABEL.fullmatch(charset):
            return None
        if self._body.decode(self._encoding(None), "replace") == self._body.decode(self.encoding, "replace"):
            return None
        if self.encoding.startswith("utf"):
            return 0, "\ufeff"
        if self._type == "text/css":
            return 0, f'@charset "{charset}";'
        prologue = _PROLOGUE.match(self._body, 0, _DECLARED_WITHIN)
        if self._type == "text/html" and prologue:
            return prologue.end(), f'<meta charset="{charset}">'
        return None

    def _encoding(self, charset: str | None) -> str:
        if self._type == "text/css":
            from tinycss2.bytes import decode_stylesheet_bytes

            name = decode_stylesheet_bytes(self._body, charset)[1].codec_info.name
        else:
            name = decode(self._body, charset, is_html=True)[1]
        try:
            return codecs.lookup(name).name
        except LookupError:
            # Such as x-user-defined. Its markup is ASCII all the same.
            return "iso8859-1"

    def _character_starts(self) -> "array[int]":
        """Decode byte by byte, since a shift sequence or a bad byte gives a text that does not encode back."""
        decoder = codecs.getincrementaldecoder(self.encoding)("replace")
        ascii_width = len("a".encode(self.encoding))
        starts = array("Q")
        previous_end = 0
        for end in range(1, len(self._body) + 1):
            characters = decoder.decode(self._body[end - 1 : end], end == len(self._body))
            for index, character in enumerate(characters):
                if character.isascii():
                    starts.append(end - (len(characters) - index) * ascii_width)
                else:
                    starts.append(previous_end)
            if characters:
                previous_end = end
        starts.append(len(self._body))
        return starts
