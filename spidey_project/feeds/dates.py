"""Dates in feeds. One that can't be read for certain is None, never a guess."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

# Nearly every feed uses one of these two forms, which the standard library reads fastest.
_ISO_8601 = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d:?[0-5]\d)?)?")
_RFC_822 = re.compile(
    r"([A-Z][a-z]{2}, )?\d\d? (Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [12]\d{3} \d\d:\d\d(:\d\d)?"
    r" (GMT|UTC?|Z|[ECMP][SD]T|[+-]\d\d[0-5]\d)"
)
# In hours. CST and the other American ones are RFC 822's; ambiguous names such as IST are left out.
_ZONES = {
    "z": 0, "ut": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3,
    "msk": 3, "мск": 3, "msd": 4, "jst": 9, "kst": 9, "brt": -3,
    "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
# The libraries get only the forms that have one meaning, and a part at a time. Given the whole text, even strict
# dateparser picks a day for `01/02/2021` and reads `17 Mar 2021 08:15 EST+1` as January, and dateutil takes
# `GMT+0300` to be west of Greenwich.
_UNAMBIGUOUS = re.compile(
    rf"""
    ([^\W\d]+\.?,\s? | (mon|tue|wed|thu|fri|sat|sun)[a-z]*\s)?    # A weekday, which is ignored.
    (?P<day>
        \d\d\d\d[-/.]\d\d?[-/.]\d\d?                              # 2021/3/17
        | \d\d?\.\d\d?\.\d\d\d\d                                  # 17.03.2021
        | \d\d?[\s-][^\W\d]+\.?,?[\s-]\d\d(\d\d)?                 # 17 марта 2021
        | [^\W\d]+\.?\s\d\d?,?\s\d\d\d\d                          # March 17, 2021
    )
    ([t\s,]+ (?P<time> \d\d?:\d\d(:\d\d([.,]\d+)?)? (\s?[ap]m)? ))?
    \s?( (?P<zone>{"|".join(_ZONES)}) | (utc|gmt)?\s?(?P<offset>[+-](\d\d?|\d\d?:[0-5]\d|\d\d[0-5]\d)) )?
    (\s?\(\w+\))?
    """,
    re.VERBOSE,
)
_LANGUAGES = ["en", "ru", "de", "fr", "es", "pt"]


def parse_date(text: object) -> str | None:
    """Return the moment in ISO 8601 and UTC. A date with no zone is taken to be in UTC."""
    if not isinstance(text, str):
        return None
    try:
        moment = _read(" ".join(text.split())[:100])
        # Year 1 is how some generators write "no date".
        if moment is None or moment.year <= 1000:
            return None
        moment = moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0)
        return moment.astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return None


def _read(text: str) -> datetime | None:
    if _ISO_8601.fullmatch(text):
        return datetime.fromisoformat(text)
    if _RFC_822.fullmatch(text):
        return parsedate_to_datetime(text)
    return _read_unusual(text.lower())


def _read_unusual(text: str) -> datetime | None:
    import dateutil.parser

    form = _UNAMBIGUOUS.fullmatch(text)
    if not form:
        return None
    day = _read_day(form["day"])
    if not day:
        return None
    time = form["time"] or "00:00"
    offset = form["offset"] or f"{_ZONES[form['zone'] or 'utc']:+}"
    return dateutil.parser.parse(f"{time} {offset}", default=day)


# dateparser takes 2 ms over each, and many items share a day.
@lru_cache(maxsize=10_000)
def _read_day(text: str) -> datetime | None:
    numbers = re.findall(r"\d+", text)
    if len(numbers[0]) == 4:
        day, written = _parser("YMD").get_date_data(text).date_obj, numbers[-1]
    else:
        day, written = _parser("DMY").get_date_data(text).date_obj, numbers[0]
    # If the date does not exist, dateparser tries its numbers in another order.
    if day is None or day.day != int(written):
        return None
    return day.replace(tzinfo=None)


@cache
def _parser(order: Literal["YMD", "DMY"]) -> "DateDataParser":
    # It takes a quarter of a second to get ready, and most polls never need it.
    from dateparser.date import DateDataParser

    return DateDataParser(
        _LANGUAGES,
        settings={"DATE_ORDER": order, "STRICT_PARSING": True, "PARSERS": ["absolute-time"], "TIMEZONE": "UTC"},
    )
