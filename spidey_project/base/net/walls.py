"""The answers that sites keep for robots. A visitor gets the page, at worst after a challenge."""

import re
from collections.abc import Container
from typing import NamedTuple

from spidey_project.base.net.responses import Headers

_ANY_STATUS = range(1000)


class _Wall(NamedTuple):
    name: str
    statuses: Container[int]
    # The header that marks it, if its status is not enough, and some of that header's value, in lower case.
    header: str = ""
    value: str = ""


# A header that a service puts on every answer counts only with the statuses of its refusals.
_WALLS = (
    _Wall("Cloudflare", _ANY_STATUS, "cf-mitigated", "challenge"),
    _Wall("AWS WAF", _ANY_STATUS, "x-amzn-waf-action"),
    _Wall("Vercel", _ANY_STATUS, "x-vercel-mitigated"),
    _Wall("Anubis", _ANY_STATUS, "set-cookie", "-anubis-cookie-verification"),
    _Wall("SiteGround", {202, 403}, "sg-captcha"),
    _Wall("DataDome", {401, 403, 405}, "x-datadome"),
    _Wall("DataDome", {401, 403, 405}, "x-dd-b"),
    _Wall("Akamai", {403}, "server", "akamaighost"),
    _Wall("Sucuri", range(400, 600), "x-sucuri-block"),
    _Wall("Sucuri", {307, 403}, "x-sucuri-id"),
    _Wall("Imperva", {403}, "x-iinfo"),
    _Wall("Kasada", {403, 429}, "x-kpsdk-ct"),
    _Wall("DDoS-Guard", {403}, "server", "ddos-guard"),
    _Wall("LinkedIn", {999}, "x-li-fabric"),
    _Wall("LinkedIn", {999}, "x-li-pop"),
    _Wall("Facebook", {400}, "x-fb-debug"),
    _Wall("Amazon", {405, 503}, "x-amz-rid"),
    # Spidey accepts any type, so a 406 is a filter's, such as ModSecurity. Shopify's is 430.
    _Wall("a filter", {406, 418, 430}),
)


# Its cookie's name can be changed, and older versions set none. A page that only tells of it has no such tag.
_ANUBIS_TAG = re.compile(rb"""<script [^<>]{0,200}(id="anubis_challenge"|/\.within\.website/x/cmd/anubis/)""")
_LARGEST_CHALLENGE = 100_000


def wall_of(status: int, headers: Headers, body: bytes | None = None) -> str | None:
    """Name the bot wall that gave this answer, if one did."""
    if body and len(body) <= _LARGEST_CHALLENGE and headers.content_type.is_html and _ANUBIS_TAG.search(body):
        return "Anubis"
    for name, statuses, header, value in _WALLS:
        if status in statuses:
            values = headers.getlist(header) if header else [""]
            if values and value in ",".join(values).lower():
                return name
    return None
