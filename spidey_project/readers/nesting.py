"""A cheap guard against HTML nested so deep that parsing it would take minutes."""

import re
from collections import Counter

MAX_DEPTH = 10_000

_TAG = re.compile(r"<(/?[a-z][^\s/<>]*)")
_CHUNK = 16_384
# Elements that are void, close themselves, or are usually written self-closing in SVG.
_FLAT = frozenset(
    """a area base br col dd dt embed hr img input li link meta option p param rp rt source td th tr track wbr
    circle ellipse line path polygon polyline rect stop use""".split()  # noqa: SIM905
)


def is_too_deep(source: str) -> bool:
    """An estimate from counting tags. The HTML parsing algorithm is quadratic in the depth."""
    # Up to twice the limit, even the worst document parses in about a second.
    if source.count("<") <= 2 * MAX_DEPTH:
        return False
    unclosed: dict[str, int] = {}
    depth = start = 0
    while start < len(source):
        end = source.find("<", start + _CHUNK)
        end = len(source) if end < 0 else end
        counts = Counter(_TAG.findall(source[start:end].lower()))
        for name in {tag.lstrip("/") for tag in counts} - _FLAT:
            before = unclosed.get(name, 0)
            unclosed[name] = max(0, before + counts[name] - counts[f"/{name}"])
            depth += unclosed[name] - before
        if depth > MAX_DEPTH:
            return True
        start = end
    return False
