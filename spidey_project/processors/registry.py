"""Processors by name. A stored crawl holds names only; each process decides what they mean."""

import inspect
import json
import sys
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from spidey_project.errors import UsageError, describe, unknown
from spidey_project.options.config import SpideyConfig
from spidey_project.processors.base import Processor
from spidey_project.processors.broken_link_detector import BrokenLinkDetector
from spidey_project.processors.file_output import FileOutput
from spidey_project.processors.link_checker import LinkChecker
from spidey_project.processors.mirror.processor import Mirror
from spidey_project.processors.monoids import Monoid
from spidey_project.processors.page_text import PageTexts
from spidey_project.processors.search_index import SearchIndex
from spidey_project.processors.site_audit.processor import SiteAudit
from spidey_project.processors.warc import Warc
from spidey_project.processors.word_counter import WordCounter

_CLASSES: tuple[type[Processor[Any]], ...] = (
    WordCounter,
    BrokenLinkDetector,
    FileOutput,
    LinkChecker,
    SearchIndex,
    SiteAudit,
    Mirror,
    Warc,
    PageTexts,
)
BUILTIN = {cls.name: cls for cls in _CLASSES}

Processors = Mapping[str, Processor[Any]]


def load_processors(config: SpideyConfig, setting: object) -> Processors:
    """The processors that `config` names. `setting` is SPIDEY_PROCESSORS, as a dict or JSON."""
    custom = _custom(setting)
    processors: dict[str, Processor[Any]] = {}
    for name in config.processor_names:
        if name in custom:
            processors[name] = _instantiate(name, custom[name], config)
        elif name in BUILTIN:
            processors[name] = BUILTIN[name].for_crawl(config)
        else:
            raise UsageError(f"processors: {unknown('processor', name, [*BUILTIN, *custom])}")
    return processors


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
