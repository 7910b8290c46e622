"""Cookie jars, by RFC 6265: one for a signed-in session, and one for each chain of redirects.

The standard library's predates the RFC, and aiohttp's changes values and knows no public suffix.
"""

import math
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from spidey_project.base.net.urls import host_of, ip_address, is_within
from spidey_project.plan.jobs import Cookie

if TYPE_CHECKING:
    from tldextract import TLDExtract


class _Key(NamedTuple):
    name: str
    domain: str
    has_subdomains: bool
    path: str

    def covers(self, host: str, path: str) -> bool:
        if not (is_within(host, self.domain) if self.has_subdomains else host == self.domain):
            return False
        return path == self.path or path.startswith(self.path.removesuffix("/") + "/")


class _Kept(NamedTuple):
    pair: str
    is_secure: bool
    expires: float


class Jar:
    def __init__(self, cookies: Iterable[Cookie] = ()) -> None:
        self._cookies: dict[_Key, _Kept] = {}
        for source, header in cookies:
            self.add(source, header)

    def add(self, url: str, header: str) -> None:
        """Take in a Set-Cookie header that `url` answered with. An attribute that makes no sense is passed over."""
        pair, *rest = header.split(";")
        name, value = _name_and_value(pair) if "=" in pair else ("", pair.strip())
        attributes = {each.lower(): content for each, content in map(_name_and_value, rest)}
        host, domain = host_of(url), attributes.get("domain", "").lower().removeprefix(".")
        has_subdomains = bool(domain) and _may_share(host, domain)
        if not (name or value) or not (has_subdomains or domain in ("", host)):
            return
        path = attributes.get("path", "")
        if not path.startswith("/"):
            path = urlsplit(url).path.rpartition("/")[0] or "/"
        kept = _Kept(f"{name}={value}" if name else value, "secure" in attributes, _expiry(attributes))
        self._cookies[_Key(name, domain or host, has_subdomains, path)] = kept

    def header_for(self, url: str) -> str:
        """Give the Cookie header that a browser would send to `url`."""
        host, path, now = host_of(url), urlsplit(url).path or "/", time.time()
        # Browsers and curl send a Secure cookie to their own machine without TLS.
        is_secure = url.startswith("https:") or _is_loopback(host)
        pairs = []
        for key, kept in sorted(self._cookies.items(), key=lambda each: -len(each[0].path)):
            if key.covers(host, path) and kept.expires > now and (is_secure or not kept.is_secure):
                pairs.append(kept.pair)
        return "; ".join(pairs)


def cookie_header(url: str, cookies: Iterable[Cookie]) -> str:
    """The Cookie header that a browser would send to `url` after being given `cookies`."""
    return Jar(map(_upgraded, cookies)).header_for(url)


def _name_and_value(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name.strip(), value.strip()


def _may_share(host: str, domain: str) -> bool:
    """Whether a host may set a cookie for all of a domain. Under a public suffix, each name has another owner."""
    if ip_address(host) or not is_within(host, domain):
        return False
    return "." in domain and bool(_split_domain()(domain).domain)


@cache
def _split_domain() -> "TLDExtract":
    """It goes by the list that it ships with, and never downloads one."""
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch("-?[0-9]+", attributes.get("max-age", "")):
        return time.time() + float(attributes["max-age"])
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(attributes.get("expires", ""))
        if date:
            return mktime_tz(date)
    return math.inf


def _is_loopback(host: str) -> bool:
    address = ip_address(host)
    return address.is_loopback if address else is_within(host, "localhost")


def _upgraded(cookie: Cookie) -> Cookie:
    """Store format 2 kept a domain and a bare pair. A leading dot took in the subdomains."""
    source, header = cookie
    if "://" in source:
        return cookie
    domain = f"; Domain={source}" if source.startswith(".") else ""
    return Cookie(f"http://{source.lstrip('.')}/", f"{header}; Path=/{domain}")
