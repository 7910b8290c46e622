"""The Jinja environment for HTML."""

from contextlib import suppress
from functools import cache

from jinja2 import BytecodeCache, ChoiceLoader, Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket

from spidey_project.base.net.urls import WEB_SCHEMES
from spidey_project.base.version import VERSION
from spidey_project.base.wording import counted, printable
from spidey_project.crawls.status import timestamp
from spidey_project.reports.text import (
    address,
    advice_of,
    label_of,
    line_of,
    position_of,
    readable,
    target_of,
    with_addresses,
)


def _harmless(value: object) -> object:
    return printable(value) if type(value) is str else value


def _when(moment: float | str) -> str:
    text = moment if isinstance(moment, str) else timestamp(moment)
    return f"{text[:10]} {text[11:16]} UTC"


def _day(moment: float | str) -> str:
    return _when(moment)[:10]


class _CompiledTemplates(FileSystemBytecodeCache):
    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            super().dump_bytecode(bucket)


def _compiled_templates() -> BytecodeCache | None:
    """Compiling them is a tenth of a small check, so they are kept in a private temporary folder if there is one."""
    try:
        return _CompiledTemplates(pattern=f"spidey-{VERSION}-%s.cache")
    except (OSError, RuntimeError):
        return None


@cache
def environment(*packages: str) -> Environment:
    """Templates come from the `templates` folder of each package in turn."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        bytecode_cache=_compiled_templates(),
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "counted": counted, "when": _when, "day": _day, "zip": zip}
    templates.filters |= {
        "address": lambda url: readable(address(url)),
        "readable": readable,
        "advice": str,
        "position": position_of,
        "line": line_of,
        "label": label_of,
        "suggested": advice_of,
        "target": target_of,
        "with_addresses": with_addresses,
    }
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.tests["web_url"] = lambda url: url.startswith(WEB_SCHEMES)
    return templates
