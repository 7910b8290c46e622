"""Credentials, and the URLs that a crawler which has them must leave alone."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

# Any other header may be a token under a name of the site's own.
_HARMLESS_HEADER = re.compile(
    r"(accept|cache|content|if|sec|x-forwarded)(-.*)?"
    r"|connection|dnt|from|host|origin|pragma|priority|referer|te|upgrade-insecure-requests|user-agent|x-requested-with"
)
_LOGGING_OUT = re.compile(
    r"(?<![a-z])(do|user|admin|member|account)?(log|sign)[-_ ]?(out|off)(?![a-z])"
    r"|end[-_]?session|abmelden|deconnexion"
)
_VERBS = "delete|del|remove|destroy|trash|erase|purge|revert|unsubscribe|deactivate|revoke"
# A whole segment or term, or its first or last word: /posts/5/delete, ?do=delete_user, /deleteUser.php.
_DELETING = re.compile(rf"(?:^|[/?&=;])({_VERBS})(?![a-z])|(?<![a-z])({_VERBS})(?:\.\w+)?(?:$|[/?&=;])")
# Joined to its object, and with a query that says which: /deleteuser.php?id=3.
_DELETING_SCRIPT = re.compile(r"(?:^|/)(delete|remove|destroy)[\w.-]*\?.")
_ASSET = re.compile(r"\.(css|gif|ico|jpe?g|js|pdf|png|svg|webp|woff2?)$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def has_credentials(headers: Iterable[str]) -> bool:
    """Whether any of these headers, as names or as whole lines, may sign a request in."""
    return any(not _HARMLESS_HEADER.fullmatch(header.partition(":")[0].lower()) for header in headers)


def looks_unsafe(url: str) -> bool:
    """Whether a URL looks like logging out or deleting."""
    _, _, rest = url.partition("://")[2].partition("/")
    rest = _CAMEL_HUMP.sub("-", unquote(rest)).lower()
    path, _, query = rest.partition("?")
    if _ASSET.search(path):
        return False
    if _LOGGING_OUT.search(rest) or _DELETING_SCRIPT.search(rest):
        return True
    # A manual's sql-delete.html only tells of deleting.
    is_document = path.endswith((".html", ".htm"))
    return _DELETING.search(query if is_document else rest) is not None
