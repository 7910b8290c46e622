"""Argument parsing that fails with one line, and flags made from the crawl options."""

import argparse
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn, TextIO

from spidey_project.base.errors import UsageError, unknown
from spidey_project.options import values
from spidey_project.options.config import OPTIONS
from spidey_project.options.inputs import OWN_CONFIG, check_own_config
from spidey_project.options.settings import added_to_project, module_settings

# The option that opens each group in `--help`.
_GROUPS = {
    "targets": "what to crawl",
    "same_domain_only": "which links to follow",
    "processors": "what to do with it",
    "check_external": "what counts as broken",
    "concurrency": "how to fetch",
    "header": "signing in",
    "store": "store and reports",
}
_TARGET = re.compile(r" ?(env:|[\w+-]+://)")
_FLAG = re.compile(r"-[hs]$|-s[A-Z_]+=|--($|[a-z][a-z-]*($|=))")


class Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # Whether `-word` is an argument, as an exclusion in a query is.
        self.takes_dashed_words = False
        self.commands: dict[str, Parser] = {}
        super().__init__(allow_abbrev=False, **settings)

    def command(self, name: str, help: str, run: str | None = None) -> "Parser":
        """Add a subcommand. `run` is `module:function` within this package."""
        if not self.commands:
            self._choices = self.add_subparsers(metavar="COMMAND", title="commands")
        command: Parser = self._choices.add_parser(name, help=help, description=f"{help[0].upper()}{help[1:]}.")
        command.set_defaults(run=run)
        self.commands[name] = command
        return command

    def parse_command(self, words: Sequence[str]) -> argparse.Namespace:
        if not self.commands:
            return self._parse_flags(words)
        if words and words[0] in self.commands:
            return self.commands[words[0]].parse_command(words[1:])
        if words and not words[0].startswith("-"):
            if "." in words[0] and "crawl" in self.commands:
                self.error(f"give a command first, as in: spidey crawl {words[0]}")
            self.error(unknown("command", words[0], self.commands))
        self.parse_args(words)
        self.print_help()
        raise SystemExit(UsageError.exit_code)

    def _parse_flags(self, words: Sequence[str]) -> argparse.Namespace:
        if self.takes_dashed_words:
            words = [_as_argument(word) for word in words]
        # As in `-O -:jsonl`, which is standard output to Scrapy.
        pairs = pairwise(["", *words])
        words = [re.sub("^-:", "stdout::", word) if flag in ("-o", "-O") else word for flag, word in pairs]
        arguments, extra = self.parse_known_intermixed_args(words)
        if extra and extra[0].startswith("-"):
            self._refuse_flag(extra[0].partition("=")[0])
        if _has_second_target(words, getattr(arguments, "urls", [])[:1]):
            self.error("--notify takes one URL; repeat it for another, and put start URLs before it")
        if extra:
            self.error(f"unexpected argument {extra[0]!r}")
        return arguments

    def _refuse_flag(self, given: str) -> NoReturn:
        if given.removeprefix("--").replace("-", "_") in (*OPTIONS, "config") and "_" not in given:
            self.error(f"`{self.prog}` does not take {given}; see its --help")
        flags = [flag for action in self._actions for flag in action.option_strings if flag.startswith("--")]
        self.error(unknown("option", given, flags))

    def error(self, message: str) -> NoReturn:
        raise UsageError(message.removeprefix("argument "))

    def add_options(self, names: Iterable[str], defaults: Mapping[str, object] | None = None) -> None:
        """Add a flag for each of these crawl options. One that is not given stays out of the namespace."""
        self._add_flags(self, names, defaults)

    def add_option_groups(
        self, names: Iterable[str], first: Sequence[str], defaults: Mapping[str, object] | None = None
    ) -> None:
        """Like `add_options`, but under headings in `--help`, with the `first` ones on top."""
        self._add_flags(self.add_argument_group("most used"), first, defaults)
        group: Any = self
        for name in names:
            if name in _GROUPS:
                group = self.add_argument_group(_GROUPS[name])
            if name not in first:
                self._add_flags(group, [name], defaults)

    def _add_flags(self, group: Any, names: Iterable[str], defaults: Mapping[str, object] | None) -> None:
        for name in names:
            spec = OPTIONS[name]
            default = _shown((defaults or {}).get(name, spec.default)) or spec.fallback
            help = spec.help
            if default:
                help += f" (default: {default})"
            kind: dict[str, Any]
            if name.startswith("no_"):
                kind = {"action": "store_true"}
            elif not spec.metavar:
                kind = {"action": argparse.BooleanOptionalAction}
            elif spec.repeatable:
                kind = {"action": "append", "metavar": spec.metavar}
            else:
                kind = {"action": "store", "metavar": spec.metavar}
            group.add_argument(f"--{name.replace('_', '-')}", default=argparse.SUPPRESS, help=help, **kind)

    def add_settings(self) -> None:
        self.add_argument(
            "-s",
            "--set",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="a Scrapy setting; repeatable",
        )

    def add_quiet(self, printed: str = "findings, warnings and errors") -> None:
        self.add_argument("-q", "--quiet", action="store_true", help=f"print only {printed}")

    def add_feeds_config(self) -> None:
        self.add_argument(
            "--config", metavar="FILE", help="the feeds: YAML, OPML or a list of URLs (default: CONFIG_PATH)"
        )

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print JSON")


def _has_second_target(words: Sequence[str], first_url: list[str]) -> bool:
    """It would be taken for a site or a query, and so be shown and stored with its secret."""
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--notify=") else [word])]
    following = [word for flag, word in zip(words, words[2:], strict=False) if flag == "--notify"]
    return any(_TARGET.match(word) and word not in first_url for word in following)


def _as_argument(word: str) -> str:
    """Put a space before a `-word` that is no flag, so that argparse takes it for an argument."""
    if word.startswith("-") and not _FLAG.match(word):
        return f" {word}"
    return word


def _shown(default: object) -> str:
    if isinstance(default, bool):
        return "on" if default else "off"
    if isinstance(default, tuple):
        return ",".join(default)
    if isinstance(default, int) and default >= 1_000_000:
        return f"{default // 1_000_000}MB"
    return "" if default is None else str(default)


def checked(parse: values.Parser[Any]) -> Callable[[str], Any]:
    """Make an argparse `type` that keeps the parser's own message."""

    def convert(text: str) -> Any:
        try:
            return parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return convert


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the crawl options that were given, and `config`."""
    given = {name: value for name, value in vars(arguments).items() if name in OPTIONS or name == "config"}
    urls = getattr(arguments, "urls", []) + given.get("url", [])
    if urls:
        given["url"] = urls
    return given


def with_own_config(given: dict[str, Any], arguments: argparse.Namespace, tell: TextIO | None = None) -> dict[str, Any]:
    """Take spidey.toml where no `config` is given, and say so."""
    if given.get("config") is not None or not Path(OWN_CONFIG).is_file():
        return given
    check_own_config(given)
    if not arguments.quiet:
        print(f"Options from {OWN_CONFIG}", file=tell, flush=True)
    return given | {"config": OWN_CONFIG}


def assignments(flag: str, words: Iterable[str]) -> dict[str, Any]:
    found = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (name and equals):
            raise UsageError(f"{flag}: expected NAME=VALUE, not {word!r}")
        found[name] = value
    return found


def settings_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Return the `-s` settings, over those of the module that SCRAPY_SETTINGS_MODULE names and of settings.py."""
    settings = added_to_project()
    name = os.environ.get("SCRAPY_SETTINGS_MODULE")
    if name:
        settings |= module_settings(name, "SCRAPY_SETTINGS_MODULE")
    settings |= assignments("-s", getattr(arguments, "set", []))
    if getattr(arguments, "quiet", False):
        settings["SPIDEY_PROGRESS"] = False
    return settings
