"""Telling the language of a text that declares none."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from py3langid.langid import LanguageIdentifier  # type: ignore[import-untyped]

_LEAST_BYTES, _MOST_CHARACTERS = 30, 4000
_LEAST_CONFIDENCE = 0.5
# The model also knows dialects, which it takes a plain text for now and then. It names them with three letters.
_CODE_LENGTH = 2


def detect_language(text: str) -> str:
    """Return a code such as `ru`, or nothing if the text is too short or too mixed to tell.

    The first call with enough text loads a model, which takes about a second and 100 MB.
    """
    sample = " ".join(text[:_MOST_CHARACTERS].split()).encode(errors="replace")
    if len(sample) < _LEAST_BYTES:
        return ""
    language, confidence = _identifier().classify(sample.decode())
    return str(language) if confidence >= _LEAST_CONFIDENCE else ""


@cache
def _identifier() -> "LanguageIdentifier":
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if len(code) == _CODE_LENGTH])
    return identifier
