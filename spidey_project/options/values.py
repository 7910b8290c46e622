"""Parsers for option values. Each takes text or the Python value, and raises ValueError."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, TypeVar

from spidey_project.base.errors import UsageError, shortened, unknown
from spidey_project.base.net import urls

T = TypeVar("T")
Parser = Callable[[object], T]

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)
_SECONDS = {"": 1, "ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_BYTES = {"": 1, "k": 1000, "m": 1000**2, "g": 1000**3, "ki": 1024, "mi": 1024**2, "gi": 1024**3}
_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_HEADER = re.compile(r"([!#$%&'*+.^_`|~\w-]+):[ \t]*([^\x00-\x08\x0a-\x1f\x7f]*)", re.ASCII)
FROM_ENVIRONMENT = "env:"
# How a word begins if it is an address, and not a heading or a part of a path.
URL_START = re.compile(r"\w+://|\[|localhost\b|[^/]+:\d|[^/]*\.[^\W\d]|\d+(\.\d+){3}")
# A comma or a semicolon may divide URLs, unless it is part of a query.
_QUERY_OR_COMMA = re.compile(r"(\?(?:[^\s,;]|[,;](?! ))*+)|[,;] *(?=https?://)", re.IGNORECASE)
# It has more than a site's top, so a space after it may belong to it.
_HAS_PATH = re.compile(r"(\w+://)?+[^/?]++(/.|\?)")
# These look like hosts, but are far more often the end of a file's name or a time of day.
_REST_OF_PATH = re.compile(
    r"[^/:]*\.(x?html?|php|aspx?|jsp|pdf|txt|md|xml|json|csv|(doc|xls|ppt)x?|od[tsp]"
    r"|png|jpe?g|gif|svg|webp|mp[34]|css|js)($|[?#])|\d+:\d",
    re.IGNORECASE,
)


def named(name: str, parse: Callable[[Any], T], value: object) -> T:
    """Parse a value, or raise a UsageError that says whose it is."""
    try:
        return parse(value)
    except (ValueError, OverflowError) as error:
        raise UsageError(shortened(f"{name}: {error}")) from None


def text(value: object) -> str:
    if hasattr(value, "__fspath__"):
        value = str(value)
    if not isinstance(value, str) or not value.strip() or re.search(r"[\x00-\x1f\ud800-\udfff]", value):
        raise ValueError(f"expected one line of text, not {urls.hide_password(repr(value))}")
    return value


def boolean(value: object) -> bool:
    try:
        return _BOOLEANS[str(value).strip().lower()]
    except KeyError:
        raise ValueError(f"expected true or false, not {value!r}") from None


def whole(least: int, unlimited: str | None = None) -> Parser[float]:
    """A whole number, or infinity for the word `unlimited`."""

    def parse(value: object) -> float:
        word = str(value).strip().lower()
        if unlimited and word in (unlimited, "inf"):
            return math.inf
        if re.fullmatch(r"[0-9]{16,}", word):
            raise ValueError("that number is too large")
        if not re.fullmatch(r"[0-9]+", word) or int(word) < least:
            or_else = f" or {unlimited!r}" if unlimited else ""
            raise ValueError(f"expected a whole number from {least} up{or_else}, not {value!r}")
        return int(word)

    return parse


def duration(value: object) -> float:
    """Seconds, from `90`, `90s`, `10m` or `1h30m`."""
    if type(value) in (int, float) and isinstance(value, int | float) and 0 <= value < math.inf:
        return float(value)
    words = re.sub(r"(?<=[a-z]) +| +(?=[a-z])", "", str(value).strip().lower())
    if not re.fullmatch(rf"{_NUMBER}|(?:{_NUMBER}(?:ms|[smhdw]))+", words):
        raise ValueError(f"expected seconds or a time such as 90s, 10m or 2h, not {value!r}")
    return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(rf"{_NUMBER}([a-z]*)", words))


def positive_duration(value: object) -> float:
    if not (seconds := duration(value)):
        raise ValueError("expected a time above zero")
    return seconds


def age(value: object) -> float:
    """A duration beyond which something is deleted. `30` may well mean days, and `3m` months."""
    with suppress(ValueError):
        seconds = duration(value)
        if not (seconds and re.fullmatch(rf"{_NUMBER} *m?", str(value).strip().lower())):
            return seconds
    raise ValueError(f"give the time in days, hours or seconds, such as 90d, not {value!r}")


def size(value: object) -> int:
    match = re.fullmatch(rf"{_NUMBER} ?((?:[kmg]i?)?)b?", str(value).strip().lower())
    if not match or not (count := round(float(match[1]) * _BYTES[match[2]])):
        raise ValueError(f"expected bytes or a size such as 500kB or 100MB, not {value!r}")
    return count


def choice(*valid: str) -> Parser[str]:
    def parse(value: object) -> str:
        if (word := str(value).strip().lower()) not in valid:
            raise ValueError(unknown("value", str(value), valid))
        return word

    return parse


def several(parse_one: Parser[T], separator: str) -> Parser[tuple[T, ...]]:
    """A list, or text that the regular expression `separator` divides. Repeats are dropped."""

    def parse(value: object) -> tuple[T, ...]:
        return tuple(dict.fromkeys(map(parse_one, _parts(value, separator))))

    return parse


def _parts(value: object, separator: str) -> list[object]:
    items = [value] if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable) else value
    parts: list[object] = []
    for item in items:
        parts += filter(None, re.split(separator, item)) if type(item) is str else [item]
    return parts


def url_list(parse_one: Parser[str]) -> Parser[tuple[str, ...]]:
    """A list of URLs, or text in which white space divides them, but for a space inside a path."""

    def parse(value: object) -> tuple[str, ...]:
        lines = _parts(value, r"[^\S ]+")
        parts = [part for line in lines for part in (_urls_on(line) if type(line) is str else [line])]
        return tuple(dict.fromkeys(map(parse_one, parts)))

    return parse


def _urls_on(line: str) -> list[str]:
    """The rest of a path must not be taken for a host, and be crawled."""
    found: list[list[str]] = []
    line = _QUERY_OR_COMMA.sub(lambda match: match[1] or " ", line)
    for spaces, word in re.findall(r"( *)([^ ]+)", line.rstrip()):
        may_go_on = found and _HAS_PATH.match(found[-1][0])
        if may_go_on and (not URL_START.match(word) or _REST_OF_PATH.match(word)):
            found[-1].append(spaces + word)
        else:
            found.append([word])
    return ["".join(words) for words in found]


def start_url(value: object) -> str:
    # Far beyond the limit, so that no time is spent on parsing it.
    if isinstance(value, str) and len(value) > 10 * urls.MAX_URL_LENGTH:
        raise ValueError(f"a URL is longer than {urls.MAX_URL_LENGTH:,} characters")
    return value if isinstance(value, urls.ExactUrl) else urls.start_url(text(value))


def folder_url(value: object) -> str:
    url = urls.start_url(text(value))
    if "?" in url or urls.split_login(url)[1]:
        raise ValueError(f"expected the URL of a folder, with no query or password, not {urls.hide_password(url)!r}")
    return url.removesuffix("/") + "/"


def sitemap(value: object) -> str:
    if str(value).lower() == "auto":
        return "auto"
    url = start_url(value)
    if urls.split_login(url)[1]:
        raise ValueError("expected a URL with no user or password; those of the start URL are sent to its site")
    return url


def remap(value: object) -> str:
    prefixes = str(value).split()
    if len(prefixes) != 2 or not all(prefix.lower().startswith(urls.WEB_SCHEMES) for prefix in prefixes):
        given = urls.hide_password(str(value))
        raise ValueError(f"expected two http or https URLs, as in 'https://a.test/ http://b.test/', not {given!r}")
    prefixes = list(map(urls.start_url, prefixes))
    if any(urls.split_login(prefix)[1] for prefix in prefixes):
        raise ValueError("expected URLs with no user or password")
    if any(prefix.endswith("/") for prefix in prefixes):
        # A bare origin has been given a slash, which the other side must match.
        prefixes = [prefix.removesuffix("/") + "/" for prefix in prefixes]
    return " ".join(prefixes)


def url_pair(value: object) -> str:
    pair = text(value).split()
    if len(pair) != 2:
        raise ValueError(f"expected two URLs or paths, as in '/old /new', not {urls.hide_password(str(value))!r}")
    return " ".join(pair)


def accepted_status(value: object) -> str:
    status, at_sign, host = str(value).strip().partition("@")
    if not re.fullmatch(r"[1-9][0-9][0-9]", status) or (at_sign and not host):
        raise ValueError(f"expected a status such as 403 or 404@shop.test, not {value!r}")
    if host:
        return f"{status}@{urls.authority_of(urls.start_url(host))}"
    return status


def domain(value: object) -> str:
    name = text(value).removeprefix("*").removeprefix(".")
    return urls.host_of(urls.start_url(name))


def pattern(value: object) -> str:
    source = text(value.pattern if isinstance(value, re.Pattern) else value)
    try:
        re.compile(source)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"{source!r} is not a regular expression: {error}") from None
    return source


def headers(value: object) -> tuple[str, ...]:
    def parse_one(line: object) -> str:
        if not (match := _HEADER.fullmatch(str(line).strip())):
            # The text is left out of the message: it may be a secret.
            raise ValueError("expected 'Name: value'")
        return f"{match[1]}: {match[2]}"

    if isinstance(value, Mapping):
        value = [f"{name}: {content}" for name, content in value.items()]
    return several(parse_one, r"\r?\n")(value)


def login_url(value: object) -> str:
    url = urls.start_url(text(value))
    if urls.split_login(url)[1]:
        raise ValueError("expected a URL with no user and password; give those with login_field")
    return url


def form_fields(value: object) -> tuple[str, ...]:
    def parse_one(assignment: object) -> str:
        if not re.fullmatch(r"[^=]+=.*", str(assignment)) or re.search(r"[\x00\ud800-\udfff]", str(assignment)):
            # The text is left out of the message: it may be a secret.
            raise ValueError("expected NAME=VALUE or NAME=env:VARIABLE")
        return str(assignment)

    if isinstance(value, Mapping):
        value = [f"{name}={content}" for name, content in value.items()]
    return several(parse_one, r"\r?\n")(value)


def notify_target(value: object) -> str:
    spelling = str(value).strip()
    # The text is left out of the message: it may be a secret.
    if not re.fullmatch(rf"{FROM_ENVIRONMENT}[A-Za-z_][A-Za-z0-9_]*|[\w+-]+://[^\x00-\x1f\ud800-\udfff]*", spelling):
        raise ValueError("expected a URL, such as ntfys://HOST/TOPIC, or env:NAME for a variable that holds one")
    return spelling


def crawl_id(value: object) -> str:
    # An id names a folder, so it must be safe as one.
    if not re.fullmatch(r"\w[\w.+:-]{0,99}", str(value)):
        raise ValueError(f"expected up to 100 letters, digits and . _ + : -, not {value!r}")
    return str(value)


def language(value: object) -> str:
    if not (code := language_code(value)):
        raise ValueError(f"expected a language code such as en or ru, not {value!r}")
    return code


def language_code(tag: object) -> str:
    """`pt` for `pt-BR`, and nothing for what is no language tag."""
    code = str(tag or "").strip().lower().replace("_", "-").partition("-")[0]
    return code if code.isascii() and code.isalpha() and len(code) in (2, 3) else ""


def moment(value: object) -> datetime:
    """An ISO 8601 date or time, in UTC unless it says otherwise."""
    try:
        parsed = datetime.fromisoformat(str(value).strip())
    except ValueError:
        raise ValueError(f"expected a date such as 2026-03-17, not {value!r}") from None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC)


def last_moment(value: object) -> datetime:
    """A date stands for its last second."""
    is_date = len(str(value).strip()) <= len("2026-03-17")
    return moment(value).replace(hour=23, minute=59, second=59) if is_date else moment(value)
