"""Reading a feeds configuration: YAML, OPML or a plain list of URLs."""

import logging
import re
from collections.abc import Hashable
from importlib import resources
from typing import Any

import yaml
from yaml.constructor import BaseConstructor, ConstructorError

from spidey_project.base.errors import UsageError
from spidey_project.news.feeds.config import FeedsConfig, as_web_url, parse_config
from spidey_project.news.feeds.opml import Found, Outline, is_opml, read_opml
from spidey_project.options.inputs import listed_url, listed_words, read_text

logger = logging.getLogger(__name__)

_COMMENTS = re.compile(r"\s*(#.*\s*)*")
_YAML_START = re.compile(r"""---|[{%-]|["']?\w+["']?\s*:(\s|$)""")
_PARSERS_KEY = re.compile(r"^\s*parsers\s*:", re.MULTILINE)
# Every scalar stays text, so that `lang: no` is Norwegian. The loader written in C is ten times faster.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def load_config(path: str | None) -> FeedsConfig:
    """Read a configuration. With no path, every key has its default."""
    data = _read_any(path) if path else {}
    if path and not data:
        raise UsageError(f"{path}: it has no feeds and no settings; list the feeds under parsers")
    if isinstance(data, list):
        data = {"parsers": data}
    presets = (resources.files(__package__) / "presets.yaml").read_text(encoding="utf-8")
    try:
        return parse_config(data, _read_yaml(presets, "presets"))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None


def feed_list(text: str, name: str) -> Found:
    """Return the feeds of an OPML file or a list of URLs."""
    if is_opml(text):
        return read_opml(text, name)
    if _is_yaml(text) or text.lstrip().startswith("<"):
        raise UsageError(f"{name}: expected OPML or a list of URLs; YAML is for --config, and a feed needs its URL")
    urls = _listed_urls(text, name)
    if not urls:
        raise UsageError(f"{name}: it has no feeds")
    return Found([Outline(url) for url in dict.fromkeys(urls)])


def _read_any(path: str) -> object:
    text = read_text(path)
    if is_opml(text):
        found = read_opml(text, path)
        for reason in found.left_out:
            logger.warning(reason)
        return [{key: text for key, text in outline._asdict().items() if text} for outline in found.feeds]
    if _is_yaml(text):
        return _read_yaml(text, path)
    return _listed_urls(text, path)


def _is_yaml(text: str) -> bool:
    return bool(_YAML_START.match(_COMMENTS.sub("", text, count=1)) or _PARSERS_KEY.search(text))


def _listed_urls(text: str, path: str) -> list[str]:
    return [listed_url(where, as_web_url(word)) for where, word in listed_words(text, path)]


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
