"""The Jinja environment for HTML."""

from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from spidey_project.net.urls import WEB_SCHEMES
from spidey_project.reports.text import printable
from spidey_project.wording import counted


def _harmless(value: object) -> object:
    return printable(value) if type(value) is str else value


@cache
def environment(*packages: str) -> Environment:
    """Templates come from the `templates` folder of each package in turn."""
    templates = Environment(
        loader=ChoiceLoader([PackageLoader(package) for package in packages]),
        autoescape=True,
        finalize=_harmless,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"number": "{:,}".format, "counted": counted}
    templates.tests["web_url"] = lambda url: url.startswith(WEB_SCHEMES)
    return templates
