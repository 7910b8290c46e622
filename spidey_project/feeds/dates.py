"""Dates in feeds. One that can't be read for certain is None, never a guess."""

import re
from datetime import UTC, datetime, timedelta, timezone

# In English, Russian, German, French, Spanish and Portuguese.
_MONTHS = (
    "january январь января januar janvier enero janeiro",
    "february февраль февраля februar février febrero fevereiro",
    "march марта märz mars marzo março",
    "april апрель апреля avril abril",
    "may май мая mai mayo maio",
    "june июнь июня juni juin junio junho",
    "july июль июля juli juillet julio julho",
    "august августа août agosto",
    "september сентябрь сентября septembre septiembre setembro",
    "october октябрь октября oktober octobre octubre outubro",
    "november ноябрь ноября novembre noviembre novembro",
    "december декабрь декабря dezember décembre diciembre dezembro",
)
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
    # It must begin the name of exactly one month: `jui` is two, and Finnish November is no `mar`.
    [month] = (number for number, names in enumerate(_MONTHS, 1) if f" {text}" in f" {names}")
    return month


def _zone(match: re.Match[str]) -> timezone:
    if not match["sign"]:
        return timezone(timedelta(hours=_ZONES[match["zone"]]))
    if _ZONES[match["zone"]]:
        raise ValueError("an offset from a zone that is not UTC")
    offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)
