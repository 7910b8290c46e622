"""Processors by name. A stored crawl holds names only; each process decides what they mean."""

import inspect
import json
import sys
from collections.abc import Mapping
from importlib import import_module
from pkgutil import resolve_name
from typing import Any

from spidey_project.base.errors import UsageError, describe, unknown
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import Processor
from spidey_project.processors.monoids import Monoid

# Each is imported when a crawl names it. Importing them all would add a twentieth to a small check.
BUILTIN = {
    "word-counter": "word_counter:WordCounter",
    "broken-link-detector": "broken_link_detector:BrokenLinkDetector",
    "file-output": "file_output:FileOutput",
    "link-checker": "link_checker:LinkChecker",
    "search-index": "search_index:SearchIndex",
    "site-audit": "site_audit.processor:SiteAudit",
    "mirror": "mirror.processor:Mirror",
    "warc": "warc:Warc",
    "page-text": "page_text:PageTexts",
}

Processors = Mapping[str, Processor[Any]]


def load_processors(config: SpideyConfig, setting: object) -> Processors:
    """The processors that `config` names. `setting` is SPIDEY_PROCESSORS, as a dict or JSON."""
    custom = _custom(setting)
    processors: dict[str, Processor[Any]] = {}
    for name in config.processor_names:
        if name in custom:
            processors[name] = _instantiate(name, custom[name], config)
        elif name in BUILTIN:
            processors[name] = builtin_class(name).for_crawl(config)
        else:
            raise UsageError(f"processors: {unknown('processor', name, [*BUILTIN, *custom])}")
    return processors


def builtin_class(name: str) -> type[Processor[Any]]:
    cls: type[Processor[Any]] = resolve_name(f"{__package__}.{BUILTIN[name]}")
    return cls


def _custom(setting: object) -> Mapping[str, object]:
    try:
        custom = json.loads(setting) if setting and isinstance(setting, str) else setting or {}
    except ValueError:
        custom = None
    if not isinstance(custom, Mapping):
        raise UsageError('SPIDEY_PROCESSORS: expected JSON such as {"sizes": "my.module.Sizes"}')
    for name in custom:
        if name in BUILTIN or name.startswith("."):
            raise UsageError(f"SPIDEY_PROCESSORS: the name {name!r} is reserved")
    return custom


def _instantiate(name: str, source: object, config: SpideyConfig) -> Processor[Any]:
    try:
        if isinstance(source, str):
            # An installed command, unlike `python`, does not look for modules in the current folder.
            if "" not in sys.path:
                sys.path.append("")
            module, _, attribute = source.replace(":", ".").rpartition(".")
            source = getattr(import_module(module), attribute)
        processor = source
        if isinstance(source, type) and issubclass(source, Processor):
            processor = source.for_crawl(config)
    except Exception as error:
        raise UsageError(f"cannot load the processor {name!r}: {describe(error)}") from error
    if not isinstance(processor, Processor):
        raise UsageError(f"the processor {name!r} is not a spidey_project.Processor")
    if not isinstance(getattr(processor, "monoid", None), Monoid):
        raise UsageError(f"the processor {name!r} has no monoid")
    if not inspect.iscoroutinefunction(processor.apply) or type(processor).apply is Processor.apply:
        raise UsageError(f"the processor {name!r} must define `async def apply(self, url, response)`")
    return processor
