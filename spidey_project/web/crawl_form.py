"""The form that starts a crawl: its fields, and the way between them and the options."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spidey_project.base.errors import UsageError
from spidey_project.options.config import CHECK_DEFAULTS, SpideyConfig
from spidey_project.web.limits import MOST_CHARACTERS
from spidey_project.web.presets import CHECK, PRESETS, Preset, preset_of

Options = dict[str, Any]


class Field(NamedTuple):
    label: str
    # Shown in place of a default, where there is none.
    hint: str = ""
    has_lines: bool = False


FIELDS = {
    "max_depth": Field("Depth"),
    "max_pages": Field("Most pages", "no limit"),
    "time_limit": Field("Time limit", "none; such as 10m"),
    "concurrency": Field("Requests at once"),
    "delay": Field("Seconds between requests"),
    "retries_on_error": Field("Retries after a failure"),
    "outage_wait": Field("Seconds to wait if the site is down"),
    "include": Field("Only URLs that match", "a regular expression on each line", has_lines=True),
    "exclude": Field("Never URLs that match", "a regular expression on each line", has_lines=True),
}
BOXES = {
    "check_external": "Check links to other sites",
    "check_anchors": "Check #anchors",
    "sitemap": "Add the pages of its sitemap",
    "render": "Render JavaScript",
    "obey_robots": "Obey robots.txt",
    "word-counter": "Count words",
    "search-index": "Make it searchable",
    "file-output": "Save files",
}
LABELS = {"url": "URL", "preset": "What to do", **{name: each.label for name, each in FIELDS.items()}, **BOXES}
_PROCESSOR_BOXES = ("word-counter", "search-index", "file-output")
_SWITCHES = ("check_external", "check_anchors", "render", "obey_robots")
# They keep a link check from false alarms and from running for ever, so a word count that checks links has them too.
_AS_IN_CHECK = ("retries_on_error", "outage_wait", "trap_guard", "same_port_only")
# A space may be part of a path, so only a line's end or another scheme ends a URL.
_BETWEEN_URLS = re.compile(r"[\r\n]+|[,;]?\s+(?=https?://)|[,;]\s+(?=[\w.-]+[.:]\w+/)", re.IGNORECASE)


@dataclass
class CrawlForm:
    """What was typed and ticked, by name. A box that is not ticked has no value."""

    values: dict[str, str]
    # The message for each field that can't be used. The key of one that belongs to no field is empty.
    errors: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, config: SpideyConfig) -> "CrawlForm":
        preset = preset_of(config)
        defaults = preset.config
        values = {"url": "\n".join(config.url), "preset": preset.name}
        for name in FIELDS:
            if getattr(config, name) != getattr(defaults, name):
                values[name] = _typed(getattr(config, name))
        return cls(values | dict.fromkeys(ticked_for(config), "on"))

    @classmethod
    def posted(cls, values: dict[str, str]) -> "CrawlForm":
        """Without a script, the boxes are still those of the preset under `ticked_for`. Only its changed ones stay."""
        before = PRESETS.get(values.pop("ticked_for", ""))
        form = cls(values)
        if before:
            changed = set(ticked_for(before.config)) ^ (values.keys() & BOXES.keys())
            ticked = (set(ticked_for(form.preset.config)) - changed) | (changed & values.keys())
            form.values = {name: text for name, text in values.items() if name not in BOXES}
            form.values |= dict.fromkeys(ticked, "on")
        return form

    @property
    def preset(self) -> Preset:
        return PRESETS.get(self.values.get("preset", ""), CHECK)

    def options(self, earlier: Mapping[str, Any] | None) -> Options:
        """Options that the form has no field for stay as they are in `earlier`. Raises UsageError."""
        for name in self.values.keys() - LABELS.keys():
            raise UsageError(f"{name[:40]}: it can't be set from here")
        options = self._start_from(earlier)
        defaults = dict(self.preset.options)
        if "check_external" in self.values or "check_anchors" in self.values:
            defaults |= {name: CHECK_DEFAULTS[name] for name in _AS_IN_CHECK}
        if earlier is None:
            options |= defaults
        options["url"] = [_one_url(url) for url in _BETWEEN_URLS.split(self.values.get("url", "")) if url.strip()]
        options |= {name: self.values.get(name, "").strip() or defaults.get(name) for name in FIELDS}
        options |= {name: name in self.values for name in _SWITCHES}
        options["sitemap"] = (options.get("sitemap") or "auto") if "sitemap" in self.values else None
        others = SpideyConfig(processors=options.get("processors")).processors
        options["processors"] = [name for name in others if name not in _PROCESSOR_BOXES]
        options["processors"] += [name for name in _PROCESSOR_BOXES if name in self.values]
        return options

    def _start_from(self, earlier: Mapping[str, Any] | None) -> Options:
        options = dict(earlier or {})
        if earlier and preset_of(SpideyConfig(**earlier)) is not self.preset:
            names = {name for preset in PRESETS.values() for name in preset.options}
            options |= {name: self.preset.options.get(name) for name in names}
        return options

    def note_error(self, error: UsageError) -> None:
        """Put the message by the field that it names, under that field's label."""
        name, _, message = str(error).partition(": ")
        if name == "header":
            name, message = "url", "a password is never stored, so a URL that has one can't be used here"
        if name in LABELS:
            self.errors[name] = f"{LABELS[name]}: {message}"
        else:
            self.errors[""] = str(error)
        self.values = {name: text for name, text in self.values.items() if len(text) <= MOST_CHARACTERS}


def ticked_for(config: SpideyConfig) -> list[str]:
    switches = [name for name in (*_SWITCHES, "sitemap") if getattr(config, name)]
    return switches + [name for name in _PROCESSOR_BOXES if name in config.processors]


def hints_for(config: SpideyConfig) -> dict[str, str]:
    """Give what each field stands for while it is empty."""
    hints = {name: each.hint or _typed(getattr(config, name)) for name, each in FIELDS.items()}
    hints["max_depth"] = "no limit" if config.max_depth == math.inf else f"{hints['max_depth']}; inf is no limit"
    return hints


def _one_url(text: str) -> str:
    """Escape the spaces after the host, which would divide it. Those within the host are a mistake."""
    start = re.match(r"(\w+://)?[^/?#]*", text.strip())
    assert start
    if re.search(r"\s", start[0]):
        raise UsageError(f"url: {start[0][:80]!r} is not one address; begin each with https:// or http://")
    return re.sub(r"\s", "%20", text.strip())


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return "\n".join(value)
    if isinstance(value, float):
        return "inf" if value == math.inf else f"{value:f}".rstrip("0").rstrip(".")
    return "" if value is None else str(value)
