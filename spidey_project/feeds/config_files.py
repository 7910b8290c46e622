"""Reading a feeds configuration: YAML, OPML or a plain list of URLs."""

import re
from importlib import resources
from typing import Any

import yaml
from selectolax.lexbor import LexborHTMLParser

from spidey_project.errors import UsageError
from spidey_project.feeds.config import FeedsConfig, parse_config
from spidey_project.options.inputs import listed_url, listed_words, read_text
from spidey_project.options.values import language_code

_FIRST_LINE = re.compile(r"^[ \t]*([^#\s].*)", re.MULTILINE)
_YAML_START = re.compile(r"""---|[{%-]|["']?\w+["']?\s*:(\s|$)""")


def load_config(path: str) -> FeedsConfig:
    text = read_text(path)
    first = match[1] if (match := _FIRST_LINE.search(text)) else ""
    data: object
    if first.startswith("<") and "<opml" in text.lower():
        # An HTML parser forgives the bare & that such files often have, and knows no entities to expand.
        outlines = [each.attributes for each in LexborHTMLParser(text).css("outline[xmlurl]")]
        feeds = {each["xmlurl"]: language_code(each.get("language")) for each in outlines if each["xmlurl"]}
        data = {"parsers": [{"url": url.strip(), "lang": lang} for url, lang in feeds.items() if url]}
    elif _YAML_START.match(first) or re.search(r"^\s*parsers\s*:", text, re.MULTILINE):
        data = _read_yaml(text, path)
    else:
        data = {"parsers": [listed_url(where, word) for where, word in listed_words(text, path)]}
    presets = _read_yaml((resources.files(__package__) / "presets.yaml").read_text(encoding="utf-8"), "presets")
    try:
        return parse_config({"parsers": data} if isinstance(data, list) else data, presets)
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def _read_yaml(text: str, path: str) -> object:
    try:
        node = yaml.compose(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return _plain(node, path, depth=0) if node else {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise UsageError(f"{path}, line {line}: {error.problem}") from None
    except yaml.YAMLError as error:
        raise UsageError(f"{path}: {' '.join(str(error).split())}") from None


def _plain(node: yaml.Node, path: str, depth: int) -> Any:
    """Every scalar stays text, so that `lang: no` is Norwegian. A repeated key is an error, not a silent loss."""
    if depth > 5:
        raise UsageError(f"{path}, line {node.start_mark.line + 1}: nested too deep")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(each, path, depth + 1) for each in node.value]
    if not isinstance(node, yaml.MappingNode):
        return node.value
    mapping = {}
    for key, value in node.value:
        if str(key.value) in mapping:
            raise UsageError(f"{path}, line {key.start_mark.line + 1}: the key {key.value!r} is given twice")
        mapping[str(key.value)] = _plain(value, path, depth + 1)
    merged = mapping.pop("<<") if isinstance(mapping.get("<<"), dict) else {}
    return merged | mapping
