"""The three jobs that the form offers. Each has the options of its command, and so shares its series."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from spidey_project.options.config import AUDIT_DEFAULTS, CHECK_DEFAULTS, SITE_AUDIT, SpideyConfig


class Preset(NamedTuple):
    name: str
    label: str
    description: str
    options: Mapping[str, Any]

    @property
    def config(self) -> SpideyConfig:
        return SpideyConfig(**self.options)


CHECK = Preset("check", "Link check", "Every link, image and anchor", CHECK_DEFAULTS)
AUDIT = Preset("audit", "Audit", "Links, and also titles, duplicates and redirects", AUDIT_DEFAULTS)
WORDS = Preset("words", "Word count", "The commonest words, and pages that answer 404", {})
PRESETS = {preset.name: preset for preset in (CHECK, AUDIT, WORDS)}


def preset_of(config: SpideyConfig) -> Preset:
    """Give the one that is most like these options."""
    if SITE_AUDIT in config.processor_names:
        return AUDIT
    return CHECK if config.checks_every_link else WORDS
