"""Dates in feeds. One that can't be read for certain is None, never a guess."""

import re
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = ["january", "february", "march", "april", "may", "june"]
_MONTHS += ["july", "august", "september", "october", "november", "december"]
_RUSSIAN_MONTHS = ["янв", "фев", "мар", "апр", "мая", "июн", "июл", "авг", "сен", "окт", "ноя", "дек"]
# In hours. CST and the other American ones are RFC 822's; ambiguous names such as IST are left out.
_ZONES = {
    **dict.fromkeys(("", "z", "ut", "utc", "gmt", "wet"), 0),
    "west": 1,
    "bst": 1,
    "cet": 1,
    "cest": 2,
    "eet": 2,
    "eest": 3,
    "msk": 3,
    "мск": 3,
    "msd": 4,
    "jst": 9,
    "kst": 9,
    "est": -5,
    "edt": -4,
    "cst": -6,
    "cdt": -5,
    "mst": -7,
    "mdt": -6,
    "pst": -8,
    "pdt": -7,
    "brt": -3,
}
_WEEKDAY = r"(?:[^\W\d]+\.?,\s*|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\s+)?"
_DAYS = (
    r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<day>\d\d?)[\s-]+(?P<month>[^\W\d]{3,})\.?,?[\s-]+(?P<year>\d{4}|\d\d(?!:))",
    r"(?P<month>[^\W\d]{3,})\.?\s+(?P<day>\d\d?),?\s+(?P<year>\d{4})",
)
_TIME = (
    r"(?:[t\s,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,]\d+)?)?\s*(?P<half>[ap]m)?)?"
    r"\s*(?P<zone>[^\W\d]*)\s*(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>[0-5]\d)?)?(?:\s*\(\w+\))?"
)
_FORMS = [re.compile(_WEEKDAY + day + _TIME) for day in _DAYS]


def parse_date(text: object) -> str | None:
    """ISO 8601 in UTC. A date with no zone is in UTC."""
    words = " ".join(text.lower().split())[:100] if isinstance(text, str) else ""
    match = next(filter(None, (form.fullmatch(words) for form in _FORMS)), None)
    if not match:
        return None
    try:
        year = int(match["year"])
        year += 0 if len(match["year"]) == 4 else 2000 if year < 50 else 1900
        hour = int(match["hour"] or 0)
        if match["half"] and hour > 12 and (match["half"] == "am" or hour > 23):
            return None
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] == "pm" else 0)
        clock = (hour, int(match["minute"] or 0), min(59, int(match["second"] or 0)))
        moment = datetime(year, _month(match["month"]), int(match["day"]), *clock, tzinfo=_zone(match))
        # Year 1 is how some generators write "no date".
        return moment.astimezone(UTC).isoformat() if year > 1000 else None
    except (KeyError, ValueError, OverflowError):
        return None


def _month(text: str) -> int:
    if text.isdecimal():
        return int(text)
    # Three letters alone would take the Finnish November, marraskuu, for March.
    for number, name in enumerate(_MONTHS, 1):
        if name.startswith(text):
            return number
    return _RUSSIAN_MONTHS.index(text[:3].replace("май", "мая")) + 1


def _zone(match: re.Match[str]) -> timezone:
    if not match["sign"]:
        return timezone(timedelta(hours=_ZONES[match["zone"]]))
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)
