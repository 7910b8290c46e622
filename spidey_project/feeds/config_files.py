"""Reading a feeds configuration: YAML, OPML or a plain list of URLs."""

import re
from collections.abc import Hashable
from importlib import resources
from typing import Any

import yaml
from yaml.constructor import BaseConstructor, ConstructorError

from spidey_project.errors import UsageError
from spidey_project.feeds.config import FeedsConfig, parse_config
from spidey_project.feeds.repair import repair_xml
from spidey_project.options.inputs import listed_url, listed_words, read_text
from spidey_project.options.values import language_code

_COMMENTS = re.compile(r"\s*(#.*\s*)*")
_YAML_START = re.compile(r"""---|[{%-]|["']?\w+["']?\s*:(\s|$)""")
_PARSERS_KEY = re.compile(r"^\s*parsers\s*:", re.MULTILINE)
_OPML_ROOT = re.compile(r"<opml", re.IGNORECASE)
# Every scalar stays text, so that `lang: no` is Norwegian. The loader written in C is ten times faster.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load_config(path: str) -> FeedsConfig:
    data = _read_any(read_text(path), path)
    if isinstance(data, list):
        data = {"parsers": data}
    presets = (resources.files(__package__) / "presets.yaml").read_text(encoding="utf-8")
    try:
        return parse_config(data, _read_yaml(presets, "presets"))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _read_any(text: str, path: str) -> object:
    start = _COMMENTS.sub("", text, count=1)
    opml = _OPML_ROOT.search(text)
    if opml and start.startswith("<"):
        return _read_opml(text, opml.start(), path)
    if _YAML_START.match(start) or _PARSERS_KEY.search(text):
        return _read_yaml(text, path)
    return [listed_url(where, word) for where, word in listed_words(text, path)]


def _read_opml(text: str, root: int, path: str) -> list[dict[str, str]]:
    from lxml import etree

    # Such files often have a bare &. lxml's own recovery would drop it from a URL, with the word after it.
    document = "\n" * text.count("\n", 0, root) + repair_xml(text, root)
    try:
        tree = etree.fromstring(document, etree.XMLParser(resolve_entities=False, no_network=True))
    except etree.XMLSyntaxError as error:
        raise UsageError(f"{path}: not valid XML: {error.msg}") from None
    languages = {}
    for outline in tree.iter("{*}outline"):
        attributes = {name.lower(): value.strip() for name, value in outline.items()}
        if attributes.get("xmlurl"):
            languages[attributes["xmlurl"]] = language_code(attributes.get("language"))
    return [{"url": url, "lang": language} for url, language in languages.items()]


def _read_yaml(text: str, path: str) -> object:
    try:
        node = yaml.compose(text, _LOADER)
        if node is None:
            return {}
        return _Constructor().construct_object(node)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: {' '.join(str(error).split())}") from None
    except RecursionError:
        raise UsageError(f"{path}: nested too deep") from None


class _Constructor(BaseConstructor):
    """BaseLoader's own would silently keep the last of a repeated key, and does not know the merge key `<<`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise ConstructorError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(key.value)
        if isinstance(mapping.get("<<"), dict):
            merged: dict[Hashable, Any] = mapping.pop("<<")
            return merged | mapping
        return mapping
