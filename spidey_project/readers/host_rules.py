"""The redirects and rewrites that a static host applies to a folder: `_redirects`, netlify.toml and vercel.json."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from spidey_project.base.errors import SpideyError, describe
from spidey_project.base.net.encodings import decode
from spidey_project.base.net.responses import REDIRECT_STATUSES, ContentType
from spidey_project.readers.documents import Document, Part, Reference
from spidey_project.readers.resolving import resolved
from spidey_project.readers.text import source_lines

# By the file's name, in the order in which their rules apply.
RULE_TYPES = {
    "_redirects": "text/x-redirects",
    "netlify.toml": "application/x-netlify+toml",
    "vercel.json": "application/x-vercel+json",
}
_STATUS = re.compile(r"(\d{3})(!?)")
_NETLIFY_PART = re.compile(r"/?\*|(?<=/):([a-zA-Z]\w*)")
_VERCEL_GROUP = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_VERCEL_PART = re.compile(rf"(/?)(?::([a-zA-Z]\w*)({_VERCEL_GROUP})?|({_VERCEL_GROUP}))([*+?]?)")
_PLACEHOLDER = re.compile(r":([a-zA-Z]\w*)[*+?]?|\$(\d)")
_QUOTED = re.compile(r"""(["'])(.*?)\1""")
# A program answers these, and no file.
_FUNCTIONS = ("/.netlify/", "/api/")


class Rule(NamedTuple):
    source: str
    pattern: re.Pattern[str]
    target: str
    status: int
    # Whether it applies even where there is a file.
    is_forced: bool
    line: int | None
    # Whether it asks for a query, a country, a cookie or the like, so that it holds for some visitors only.
    is_conditional: bool = False

    @property
    def is_answered_by_program(self) -> bool:
        return self.status == 200 and (self.target.startswith(_FUNCTIONS) or "://" in self.target)

    def target_for(self, path: str) -> str | None:
        """Give where the rule leads from a decoded path, or None if it is not about that."""
        match = self.pattern.fullmatch(path)
        if not match:
            return None
        values = match.groupdict("") | {str(number): value for number, value in enumerate(match.groups(""), 1)}
        return _PLACEHOLDER.sub(lambda name: values.get(name[1] or name[2], name[0]), self.target)


class RuleFile(NamedTuple):
    rules: list[Rule]
    # The folder that it says is published, from its own.
    folder: str | None = None


def read_rules(body: bytes, content_type: str) -> RuleFile:
    """Raises SpideyError for a file that its host would refuse."""
    text, _ = decode(body)
    try:
        if content_type == RULE_TYPES["_redirects"]:
            return RuleFile(list(_of_lines(text)))
        if content_type == RULE_TYPES["netlify.toml"]:
            return _of_netlify(tomllib.loads(text), _lines_of_strings(text))
        return _of_vercel(json.loads(text), _lines_of_strings(text))
    except (ValueError, LookupError, TypeError, AttributeError, re.error) as error:
        raise SpideyError(f"its rules can't be read: {describe(error)}") from None


def read_rule_targets(url: str, body: bytes, content_type: ContentType, parts: Part) -> Document:
    """A rule with one fixed target is a link to that."""
    targets = []
    for rule in read_rules(body, content_type).rules:
        is_link = rule.status in REDIRECT_STATUSES or (rule.status == 200 and not rule.is_answered_by_program)
        if is_link and not _PLACEHOLDER.search(rule.target):
            targets.append(Reference(rule.target, f"the rule for {rule.source}", rule.line))
    document = Document()
    document.add_references(resolved(targets, url), parts)
    return document


def _of_lines(text: str) -> Iterator[Rule]:
    """A line is `FROM [QUERY...] TO [STATUS[!]] [CONDITION...]`. Hosts pass over one that is not."""
    for number, line in enumerate(source_lines(text), 1):
        source, *rest = re.sub(r"(^|\s)#.*", "", line).split() or [""]
        targets = [word for word in rest if word.startswith(("/", "http://", "https://"))]
        if targets:
            status = next(filter(None, map(_STATUS.fullmatch, rest)), None)
            code, is_forced = (int(status[1]), bool(status[2])) if status else (301, False)
            is_conditional = any("=" in word for word in rest if word != targets[0])
            yield Rule(source, _netlify_pattern(source), targets[0], code, is_forced, number, is_conditional)


def _of_netlify(settings: dict[str, Any], lines: dict[str, list[int]]) -> RuleFile:
    rules = []
    for each in settings.get("redirects", ()):
        source, target, status = each["from"], each["to"], int(each.get("status", 301))
        is_forced, is_conditional = bool(each.get("force")), bool(each.get("query") or each.get("conditions"))
        line = _next_line(lines, source, target)
        rules.append(Rule(source, _netlify_pattern(source), target, status, is_forced, line, is_conditional))
    build = settings.get("build", {})
    return RuleFile(rules, build.get("publish") and f"./{build.get('base', '')}/{build['publish']}")


def _of_vercel(settings: dict[str, Any], lines: dict[str, list[int]]) -> RuleFile:
    """Its redirects come before the files, and its rewrites after them."""
    rules = []
    for kind in ("redirects", "rewrites"):
        for each in settings.get(kind, ()):
            source, target = each["source"], each["destination"]
            status = int(each.get("statusCode") or (308 if each.get("permanent", True) else 307))
            is_redirect, is_conditional = kind == "redirects", bool(each.get("has") or each.get("missing"))
            line, pattern = _next_line(lines, source, target), _vercel_pattern(source)
            rules.append(
                Rule(source, pattern, target, status if is_redirect else 200, is_redirect, line, is_conditional)
            )
    return RuleFile(rules, settings.get("outputDirectory"))


def _lines_of_strings(text: str) -> dict[str, list[int]]:
    """Neither parser keeps positions. The last line of each string comes first."""
    lines = defaultdict(list)
    for number, line in reversed(list(enumerate(source_lines(text), 1))):
        for quoted in _QUOTED.finditer(line):
            lines[quoted[2]].append(number)
    return lines


def _next_line(lines: dict[str, list[int]], source: str, target: str) -> int | None:
    """Give the line of a rule's target. Rules must be asked for in order."""
    line = None
    for text in (source, target):
        line = lines[text].pop() if lines[text] else None
    return line


def _netlify_pattern(source: str) -> re.Pattern[str]:
    def group(part: re.Match[str]) -> str:
        if part[1]:
            return f"(?P<{part[1]}>[^/]+)"
        if part.end() < len(part.string):
            return part[0].replace("*", "[^/]*")
        return "(?:/|$)(?P<splat>.*)" if part[0] == "/*" else "(?P<splat>.*)"

    return _pattern(source, _NETLIFY_PART, group)


def _vercel_pattern(source: str) -> re.Pattern[str]:
    def group(part: re.Match[str]) -> str:
        slash, name, own, unnamed, repeat = part.groups()
        inner = (own or unnamed or "([^/]+)")[1:-1]
        if repeat in ("*", "+"):
            inner = f"(?:{inner})(?:/(?:{inner}))*"
        captured = f"(?P<{name}>{inner})" if name else f"({inner})"
        return f"(?:{slash}{captured})?" if repeat in ("*", "?") else slash + captured

    return _pattern(source, _VERCEL_PART, group)


def _pattern(source: str, parts: re.Pattern[str], group: Callable[[re.Match[str]], str]) -> re.Pattern[str]:
    """Hosts take no notice of a slash at the end."""
    source = unquote(source).removesuffix("/")
    pieces, position = [], 0
    for part in parts.finditer(source):
        pieces += [re.escape(source[position : part.start()]), group(part)]
        position = part.end()
    return re.compile(f"{''.join(pieces)}{re.escape(source[position:])}/?")
