"""Dates in feeds. One that can't be read for certain is None, never a guess."""

import re
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

# Nearly every feed uses one of these two forms, which the standard library reads fastest.
_ISO_8601 = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:[0-5]\d([.,]\d+)?)?(Z|[+-]\d\d:?[0-5]\d)?)?")
_RFC_822 = re.compile(
    r"((Mon|Tue|Wed|Thu|Fri|Sat|Sun), )?\d\d? (Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec) [12]\d{3}"
    r" \d\d:\d\d(:[0-5]\d)? (GMT|UTC?|Z|[ECMP][SD]T|[+-]\d\d[0-5]\d)"
)
# The names that have one meaning, by their offset. CST and the other American ones are RFC 822's, and BST is British.
# dateparser's own table also decides for IST and AST, and has ET in winter time all year.
_ZONES_BY_OFFSET = {
    "-10": "hst", "-9": "akst", "-8": "pst akdt", "-7": "mst pdt", "-6": "cst mdt", "-5": "est cdt cot pet",
    "-4": "edt clt bot", "-3:30": "nst", "-3": "brt art clst uyt", "-2:30": "ndt",
    "+0": "z ut utc gmt wet", "+1": "west bst cet mez wat", "+2": "cest mesz eet sast cat",
    "+3": "eest msk мск eat trt", "+3:30": "irst", "+4": "msd", "+5": "pkt", "+5:45": "npt", "+7": "ict wib",
    "+8": "sgt hkt myt pht awst wita", "+9": "jst kst wit", "+9:30": "acst", "+10": "aest", "+10:30": "acdt",
    "+11": "aedt", "+12": "nzst", "+13": "nzdt",
}  # fmt: skip
_ZONES = {name: offset for offset, names in _ZONES_BY_OFFSET.items() for name in names.split()}
# The libraries get only the forms that have one meaning, and a part at a time. Given the whole text, even strict
# dateparser picks a day for `01/02/2021` and reads `17 Mar 2021 08:15 EST+1` as January, and dateutil takes
# `GMT+0300` to be west of Greenwich.
_MONTH = r"[^\W\d](?:[^\W\d]|[\u0900-\u0e4e])*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|er|º|\.)?"
_UNAMBIGUOUS = re.compile(
    rf"""
    ([^\s\d,]+,\s? | (mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?\s | {_MONTH}\s(?={_DAY}\s[^\W\d]) )?    # A weekday.
    (?P<day>
        \d\d\d\d[-/.]\d\d?[-/.]\d\d?                                         # 2021/3/17
        | \d\d\d\d\s?[年년]\s?\d\d?\s?[月월]\s?\d\d?\s?[日일]                  # 2021年3月17日
        | \d\d\d\d\.?\s{_MONTH}\s{_DAY}                                      # 2021. március 17.
        | \d\d?\.\s?\d\d?\.\s?\d\d\d\d                                       # 17.03.2021
        | {_DAY}[\s-](de\s|of\s)?{_MONTH},?[\s-](del?\s)?\d\d(\d\d)?         # 17 марта 2021
        | {_MONTH}\s{_DAY},?\s\d\d\d\d                                       # March 17th, 2021
    )
    (\s?(г|года|р|року|r)\.?)?                                               # The word for "year".
    (
        (t | [\s,]+((at|um|à|às|a\slas|alle|om|klo?\.?|в|о|o|[-–|])\s)?)
        (?P<hour>\d\d?)(?P<minutes>:\d\d(:\d\d([.,]\d+)?)?) (\s?(?P<half>[ap])\.?m\.?)? (\s?uhr)?
    )?
    \s?(
        (?P<zone>{"|".join(_ZONES)})
        | (utc|gmt)?\s?(?P<offset>[+-](\d\d?|\d\d?:[0-5]\d|\d\d[0-5]\d)) (\s[a-z]{{3,5}}|\s(?P=offset)|\s[+-]\d\d)?
    )?
    (\s?\((?P<comment>[\w\s]+)\))?
    """,
    re.VERBOSE,
)
# `date` and Twitter put the year last: Tue Mar 3 08:15:00 UTC 2026.
_YEAR_LAST = re.compile(r"^((?:[a-z]{3} )?[a-z]{3} \d\d?) (\d\d:\d\d:\d\d(?: \S+)?) (\d{4})$")
# Thai feeds may count from 543 BC.
_BUDDHIST_YEARS = 2400
# Tried after the feed's own. No two of them give one word to different months.
_USUAL_LANGUAGES = ("en", "ru", "de", "fr", "es", "pt")


def parse_date(text: object, language: str = "") -> str | None:
    """Return the moment in ISO 8601 and UTC. A date with no zone is taken to be in UTC."""
    if not isinstance(text, str):
        return None
    try:
        moment = _read(" ".join(text.split())[:100], language)
        # Year 1 is how some generators write "no date".
        if moment is None or moment.year <= 1000:
            return None
        moment = moment.replace(tzinfo=moment.tzinfo or UTC, microsecond=0)
        return moment.astimezone(UTC).isoformat()
    except (ValueError, OverflowError):
        return None


def _read(text: str, language: str) -> datetime | None:
    if _ISO_8601.fullmatch(text):
        return datetime.fromisoformat(text)
    if _RFC_822.fullmatch(text):
        return parsedate_to_datetime(text)
    return _read_unusual(_YEAR_LAST.sub(r"\1 \3 \2", text.lower()), language)


def _read_unusual(text: str, language: str) -> datetime | None:
    import dateutil.parser

    form = _UNAMBIGUOUS.fullmatch(text)
    if not form:
        return None
    day = _read_day(form["day"], language)
    offset = _offset(form)
    if not (day and offset):
        return None
    return dateutil.parser.parse(f"{_time(form)} {offset}", default=day)


def _time(form: re.Match[str]) -> str:
    if not form["hour"]:
        return "00:00"
    # The libraries know no leap second.
    time = form["hour"] + re.sub(r"(?<=:\d\d):60", ":59", form["minutes"])
    # The `pm` of `15:15 pm` says nothing new, and that of `15:15 am` makes dateutil refuse it.
    if not form["half"] or (form["half"] == "p" and int(form["hour"]) > 12):
        return time
    return f"{time} {form['half']}m"


def _offset(form: re.Match[str]) -> str | None:
    """Return the offset from UTC, or None if the text names a zone that has several meanings."""
    return form["offset"] or _ZONES.get(form["zone"] or form["comment"] or "utc")


# dateparser takes 2 ms over each, and many items share a day.
@lru_cache(maxsize=10_000)
def _read_day(text: str, language: str) -> datetime | None:
    numbers = re.findall(r"\d+", text)
    is_year_first = len(numbers[0]) == 4
    written_day = int(numbers[-1] if is_year_first else numbers[0])
    if len(numbers) == 3:
        text, language = "/".join(numbers), "en"
    else:
        # dateparser's words for a language leave out some of these endings and particles.
        text = re.sub(r"(?<=\d)(st|nd|rd|th|er|º|\.)|\b(del?|of)\s(?=\S+\s|\d{4})", "", text)
    for each in dict.fromkeys((language, *_USUAL_LANGUAGES)):
        parser = _parser(each, is_year_first=is_year_first)
        day = parser and parser.get_date_data(text).date_obj
        # If the date does not exist, dateparser tries its numbers in another order.
        if day and day.day == written_day and day.year < _BUDDHIST_YEARS:
            return day.replace(tzinfo=None)
    return None


@lru_cache(maxsize=200)
def _parser(language: str, *, is_year_first: bool) -> "DateDataParser | None":
    """Return None for a language that dateparser does not know."""
    # It takes a quarter of a second to get ready, and most polls never need it.
    from dateparser.data import language_order
    from dateparser.date import DateDataParser

    # It knows Norwegian only by the codes of its two written forms.
    language = {"no": "nb"}.get(language, language)
    if language not in language_order:
        return None
    return DateDataParser(
        [language],
        settings={
            "DATE_ORDER": "YMD" if is_year_first else "DMY",
            "STRICT_PARSING": True,
            "PARSERS": ["absolute-time"],
            "TIMEZONE": "UTC",
        },
    )
