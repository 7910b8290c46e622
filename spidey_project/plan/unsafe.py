"""Credentials, and the URLs that a crawler which has them must leave alone."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote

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
# These name a change wherever they stand by themselves, or begin or end a name such as `approve-order`.
_CHANGES = frozenset(
    """accept activate approve ban cancel confirm decline deny disable dismiss downvote enable flush impersonate
    publish refund reject resend reset restore subscribe suspend toggle unapprove unarchive unban unblock unfollow
    uninstall unlike unlink unlock unpublish untrash upvote vote""".split()  # noqa: SIM905
)
# Sites have ordinary pages by these names too. They name a change only where they are applied to something.
_APPLIED_CHANGES = _CHANGES | frozenset(
    """abort add apply archive assign block buy clear clone close complete copy deploy duplicate empty execute flag
    follow hide install invite join kill leave like lock mark merge move pause pay pin promote read reboot reopen
    renew resolve restart resume retry rollback run save send set ship spam star start stop submit sync unread
    update upgrade watch""".split()  # noqa: SIM905
)
# Before a number, these are ordinary names too: /news/archive/2024, /video/watch/7.
_BEFORE_PAGES = frozenset({"archive", "install", "read", "run", "start", "update", "upgrade", "watch"})
_RECORD = re.compile(r"\d+|[a-z]{2,5}-\d+|[\da-f-]{12,}")
# What lies under or ends in one of these tells of a change, unless it is applied to a record: /help/refund-policy.
_READING = frozenset(
    """article articles blog doc docs documentation faq guide guides help kb legal manual news policy support terms
    tips tutorial wiki""".split()  # noqa: SIM905
)
# A name that has one of these is a sentence about a change: /help/cancel-an-order.
_PROSE = frozenset({"a", "an", "and", "for", "how", "in", "my", "of", "on", "or", "the", "to", "with", "your"})
# The parameters by which applications say what to do.
COMMANDS = frozenset({"a", "act", "action", "cmd", "command", "do", "event", "func", "mode", "op", "task"})
# Those that page through a list are no secret, and can be used again.
_TOKEN_NAME = re.compile(r"nonce|[cx]srf|sectok|sesskey|sesc$|form.?key|^(?!.*(pag|next|contin)).*token$")
# Joomla's token is a parameter's name.
_TOKEN_AS_NAME = re.compile("[0-9a-f]{32}")
_ASSET = re.compile(r"\.(css|gif|ico|jpe?g|js|pdf|png|svg|webp|woff2?)$")
_SCRIPT_ENDING = re.compile(r"\.\w+$")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def has_credentials(headers: Iterable[str]) -> bool:
    """Whether any of these headers, as names or as whole lines, may sign a request in."""
    return any(not _HARMLESS_HEADER.fullmatch(header.partition(":")[0].lower()) for header in headers)


def looks_unsafe(url: str) -> bool:
    """Whether a URL names a change, or carries a token that allows one."""
    _, _, rest = url.partition("://")[2].partition("/")
    rest = _CAMEL_HUMP.sub("-", unquote(rest)).lower()
    path, _, query = rest.partition("?")
    if _ASSET.search(path):
        # A picture's own name may be anything: /icons/delete.png.
        path = path.rpartition("/")[0] + "/"
        rest = f"{path}?{query}"
    if _LOGGING_OUT.search(rest) or _DELETING_SCRIPT.search(rest):
        return True
    terms = parse_qsl(query, keep_blank_values=True)
    if any(_is_token(*term) or _is_command(*term) for term in terms):
        return True
    names = [_SCRIPT_ENDING.sub("", name) for name in path.split("/") if name]
    # A manual's sql-delete.html only tells of deleting, and so may /blog/trash-talk. /blog/delete/hello does not.
    is_document = path.endswith((".html", ".htm"))
    is_reading = (is_document and not terms) or not _READING.isdisjoint(_words(path))
    is_story = is_reading and not terms and not any(map(_RECORD.fullmatch, names))
    plain_names = "/".join(name for name in names if not is_story or len(_words(name)) == 1)
    if _DELETING.search(query if is_document else f"{plain_names}?{query}"):
        return True
    for index, name in enumerate(names):
        is_applied = _is_applied(names, index, terms)
        if (is_applied or not is_reading) and _names_change(name, is_applied=is_applied):
            return True
    return False


def _is_token(name: str, value: str) -> bool:
    return bool(value and (_TOKEN_NAME.search(name) or _TOKEN_AS_NAME.fullmatch(name)))


def _is_command(name: str, value: str) -> bool:
    if name in COMMANDS:
        # A wiki or a CMS locks the page whose editor is opened.
        return value == "edit" or not _APPLIED_CHANGES.isdisjoint(_words(value))
    return name.startswith(("add-to", "add_to")) or _names_change(name, is_applied=False)


def _is_applied(names: list[str], index: int, terms: list[tuple[str, str]]) -> bool:
    """Whether a name ends a path together with a record: /orders/7/close, /orders/close/7, /close.php?id=7."""
    if index == len(names) - 2:
        return index > 0 and names[index] not in _BEFORE_PAGES and _RECORD.fullmatch(names[-1]) is not None
    follows_record = index > 0 and _RECORD.fullmatch(names[index - 1]) is not None
    return index == len(names) - 1 and (follows_record or any(name.endswith("id") for name, _ in terms))


def _names_change(name: str, *, is_applied: bool) -> bool:
    words = _words(name)
    if not 0 < len(words) <= 3 or not _PROSE.isdisjoint(words):
        return False
    if words[0] == "mark" and words[-1] in ("read", "unread", "seen", "done", "paid"):
        return True
    if is_applied and len(words) == 1:
        return words[0] in _APPLIED_CHANGES
    return words[0] in _CHANGES or words[-1] in _CHANGES


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)
