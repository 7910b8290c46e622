"""URLs as a browser resolves them (WHATWG)."""

import ipaddress
import re
from base64 import b64encode
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from urllib.parse import quote, unquote, unquote_to_bytes

from ada_url import join_url, normalize_url

WEB_SCHEMES = ("http://", "https://")
# Common servers refuse a longer request line, and a link that doubles its own URL gets here in a few steps.
MAX_URL_LENGTH = 8192

_ORIGIN = re.compile(r"(https?)://(?:[^/?#]*@)?((\[[^\]/]*\]|[^/?#:]*)[^/?#]*)", re.IGNORECASE)
_TOP = re.compile(r"[a-zA-Z]+://[^/]*/")
_SCHEME = re.compile(r"([a-zA-Z][a-zA-Z0-9+.-]*):")
_TWO_SCHEMES = re.compile(r"https?:/*https?(:/|//)", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"[^/:]+:\d+(?:[/?#]|$)")
_ESCAPED_LETTERS = re.compile("(?:%[89A-Fa-f][0-9A-Fa-f])+")
_LOGIN_WORD = re.compile(
    r"log[-_]?[io]n|sign[-_]?[io]n|anmeld|connexion|\b(o?auth2?|sso|saml|sessions?)\b", re.IGNORECASE
)
_NON_ASCII = re.compile(r"[^\x00-\x7f]")
_C0_AND_SPACE = "".join(map(chr, range(0x21)))
FILE_SCHEME = "file://"


class ExactUrl(str):
    """A start URL that is not normalised, because an archive knows it by its exact string."""


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """The URL that `href` names, fragment and all, or None if it is not http(s).

    Raises ValueError for a malformed `href`. `encoding` is the page's, which browsers use for queries.
    """
    if not href.isascii() and not encoding.startswith("utf"):
        href = _encode_query(href, encoding)
    try:
        url = join_url(base, href)
    except ValueError:
        scheme = _SCHEME.match(href.lstrip(_C0_AND_SPACE))
        if scheme and scheme[1].lower() not in ("http", "https"):
            return None
        raise
    return url if url.startswith(WEB_SCHEMES) else None


def _encode_query(href: str, encoding: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return quote(match[0].encode(encoding, "xmlcharrefreplace"), safe="")

    rest, hash_sign, fragment = href.partition("#")
    path, question_mark, query = rest.partition("?")
    return f"{path}{question_mark}{_NON_ASCII.sub(escape, query)}{hash_sign}{fragment}"


def readable_escapes(text: str) -> str:
    """The text with its escaped letters as letters. Spaces and signs stay escaped."""

    def unescaped(escapes: re.Match[str]) -> str:
        letters = unquote(escapes[0])
        return letters if letters.isprintable() and "\ufffd" not in letters else escapes[0]

    return _ESCAPED_LETTERS.sub(unescaped, text)


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def without_params(url: str, names: Sequence[str]) -> str:
    """The URL without the query parameters of these names, in which `*` stands for any text."""
    rest, hash_sign, fragment = url.partition("#")
    path, _, query = rest.partition("?")
    terms = query.split("&")
    kept = [term for term in terms if not _is_named(unquote(term.partition("=")[0]), tuple(names))]
    if not query or kept == terms:
        return url
    question_mark = "?" if kept else ""
    return f"{path}{question_mark}{'&'.join(kept)}{hash_sign}{fragment}"


@lru_cache(maxsize=1024)
def _is_named(name: str, patterns: tuple[str, ...]) -> bool:
    # Brackets are common in names, as in `filter[size]`, so they stand for themselves.
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in patterns)


def remapped(url: str, rules: Sequence[str]) -> str:
    """The URL under the first of the `FROM TO` rules whose prefix it has."""
    for rule in rules:
        old, new = rule.split(" ")
        # The relative links of a page that was remapped into a subfolder are there already.
        if new.startswith(old) and url.startswith(new):
            return url
        if url.startswith(old):
            return new + url.removeprefix(old)
        if without_fragment(url) + "/" == old:
            return new + url[len(old) - 1 :]
    return url


def start_url(text: str) -> str:
    """What a person typed, as a URL. Raises ValueError."""
    if _TWO_SCHEMES.match(text):
        raise ValueError(f"{hide_password(text)!r} has two schemes; leave out one")
    try:
        if _SCHEME.match(text) and not _HOST_AND_PORT.match(text):
            url = normalize_url(text)
        elif text.startswith(("/", ".")) and not text.startswith("//"):
            url = ""
        else:
            host = host_of(normalize_url(f"http://{text}"))
            local = host == "localhost" or host.endswith(".localhost") or ip_address(host)
            url = normalize_url(f"{'http' if local else 'https'}://{text}")
    except ValueError:
        raise ValueError(f"{hide_password(text)!r} is not a valid URL") from None
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"{hide_password(url)[:60]!r}... is longer than {MAX_URL_LENGTH:,} characters")
    if not url.startswith(WEB_SCHEMES):
        raise ValueError(f"{hide_password(text)!r} is not an http or https URL")
    return without_fragment(url)


@lru_cache(maxsize=1024)
def host_of(url: str) -> str:
    """The host alone, in lower case. An IPv6 address keeps its brackets."""
    match = _ORIGIN.match(url)
    return match[3].lower() if match else ""


def authority_of(url: str) -> str:
    """The host, and the port if the URL has one."""
    match = _ORIGIN.match(url)
    return match[2] if match else ""


def site_of(url: str) -> str:
    """The host and port, which stay the same when a site moves to https, or to or from `www.`."""
    return authority_of(url).removeprefix("www.")


def port_of(url: str) -> str:
    """The port with its colon, or nothing for the scheme's own."""
    return authority_of(url)[len(host_of(url)) :]


def origin_of(url: str) -> str:
    match = _ORIGIN.match(url)
    return f"{match[1]}://{match[2]}" if match else ""


def top_of(url: str) -> str:
    """The URL up to the first slash of its path, as it is written. A file has one too."""
    match = _TOP.match(url)
    return match[0] if match else ""


def is_within(host: str, domain: str) -> bool:
    """Whether `host` is `domain` or one of its subdomains."""
    return host == domain or host.endswith(f".{domain}")


@lru_cache(maxsize=1024)
def ip_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host.strip("[]"))
    except ValueError:
        return None


def is_private(address: str) -> bool:
    """Whether an IP address is loopback, private, link-local or otherwise off the public internet."""
    ip = ip_address(address)
    return ip is not None and not (getattr(ip, "ipv4_mapped", None) or ip).is_global


def is_private_host(host: str) -> bool:
    """Whether a host is private by its very name."""
    return is_within(host.rstrip("."), "localhost") or is_private(host)


def names_login(url: str) -> bool:
    return _LOGIN_WORD.search(url.partition("://")[2].partition("?")[0]) is not None or "=login" in url


def split_login(url: str) -> tuple[str, bytes]:
    """The URL without its `user:password@`, and those two as basic authentication joins them."""
    match = re.match(r"(https?://)([^/?#:@]*):?([^/?#@]*)@", url)
    if not match:
        return url, b""
    return match[1] + url[match.end() :], unquote_to_bytes(f"{match[2]}:{match[3]}")


def login_header(login: bytes) -> str:
    return f"Authorization: Basic {b64encode(login).decode()}"


def hide_password(url: str) -> str:
    """Also in the options of a connection string."""
    url = re.sub(r"((?:^|://)[^/:@]*:)(?!//).*@", r"\1***@", url)
    return re.sub(r"(?i)([?&](?:\w*password|authMechanismProperties)=)[^&]*", r"\1***", url)


def is_file(url: str) -> bool:
    return url.startswith(FILE_SCHEME)


def url_of(path: str) -> str:
    """Give the one URL of an absolute path."""
    return FILE_SCHEME + quote(path, safe="/!$&'()*+,:;=@", errors="surrogateescape")


def path_of(url: str) -> str:
    path = url.removeprefix(FILE_SCHEME).partition("#")[0].partition("?")[0]
    return unquote(path, errors="surrogateescape")
