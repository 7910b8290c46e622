"""Plain data and items as JSON, and back. A class is stored by its name, and must be one of the spider's own code."""

import json
import sys
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import reduce
from pathlib import Path
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from itemadapter import ItemAdapter
from scrapy import Field, Item

from spidey_project.base.errors import SpideyError

# A JSON object with this key stands for a value that JSON lacks.
_KIND = "$"
_AS_IT_IS = frozenset({str, int, float, bool, type(None)})
_FACTORIES = {each.__name__: each for each in (dict, float, int, list, set, str)}
# For each type: a value as plain data, and the way back.
_TYPES: dict[type, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    bytes: (lambda value: b64encode(value).decode(), b64decode),
    tuple: (list, tuple),
    # In the same order in every process.
    set: (lambda value: sorted(value, key=dumps), set),
    frozenset: (lambda value: sorted(value, key=dumps), frozenset),
    dict: (lambda value: list(map(list, value.items())), dict),
    OrderedDict: (dict, OrderedDict),
    Counter: (dict, Counter),
    defaultdict: (
        lambda value: [_name_of_factory(value), dict(value)],
        lambda pair: defaultdict(_FACTORIES[pair[0]], pair[1]),
    ),
    datetime: (
        lambda value: [value.isoformat(), getattr(value.tzinfo, "key", None)],
        lambda pair: _in_zone(datetime.fromisoformat(pair[0]), pair[1]),
    ),
    date: (date.isoformat, date.fromisoformat),
    time: (time.isoformat, time.fromisoformat),
    timedelta: (lambda value: [value.days, value.seconds, value.microseconds], lambda parts: timedelta(*parts)),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    type(Path()): (str, Path),
}
_READERS = {kind.__name__: read for kind, (_, read) in _TYPES.items()}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class UnstorableError(SpideyError):
    def __init__(self, what: str) -> None:
        super().__init__(what)
        # The keys that lead to it, from the inside out.
        self.keys: list[object] = []


def dumps(value: Any) -> str:
    """Give one line of ASCII. Raises UnstorableError."""
    try:
        return _to_json(_plain(value))
    except RecursionError:
        raise UnstorableError("a value that holds itself") from None


def loads(text: str | bytes, *, sets_as_lists: bool = False) -> Any:
    """Raises SpideyError if it names a class that this process lacks. A set has another order in each process."""

    def read(data: dict[str, Any]) -> Any:
        kind = data.get(_KIND)
        if kind is None:
            return data
        if sets_as_lists and kind in ("set", "frozenset"):
            return data["value"]
        return _READERS[kind](data["value"]) if kind in _READERS else instance(class_named(kind), data["value"])

    return json.loads(text, object_hook=read)


def name_of(kind: type) -> str:
    name = f"{kind.__module__}:{kind.__qualname__}"
    if _find(name) is not kind:
        raise UnstorableError(f"a {kind.__name__}, whose class is not defined at the top of a module")
    return name


def _name_of_factory(value: defaultdict[Any, Any]) -> str:
    if value.default_factory not in _FACTORIES.values():
        raise UnstorableError("a defaultdict with a function of its own")
    return str(getattr(value.default_factory, "__name__", ""))


def class_named(name: str) -> type:
    """Nothing is imported for it, so a store can't make this process run any code."""
    kind = _find(name)
    if not isinstance(kind, type):
        raise SpideyError(
            f"the crawl has a {name.replace(':', '.')}; import that class at the top of the spider's file"
        )
    return kind


def _find(name: str) -> object:
    module, _, path = name.partition(":")
    return reduce(lambda owner, each: getattr(owner, each, None), path.split("."), sys.modules.get(module))


def _plain(value: Any) -> Any:
    kind = type(value)
    if kind in _AS_IT_IS:
        return value
    if kind is list:
        return [_plain(each) for each in value]
    if kind is dict and _KIND not in value and all(type(key) is str for key in value):
        return _plain_fields(value)
    if kind in _TYPES:
        return {_KIND: kind.__name__, "value": _plain(_TYPES[kind][0](value))}
    if isinstance(value, Enum):
        return {_KIND: name_of(kind), "value": _plain(value.value)}
    if isinstance(value, str):
        # What parsers give, such as lxml's strings.
        return str.__str__(value)
    if isinstance(value, tuple) and hasattr(value, "_fields"):
        return {_KIND: name_of(kind), "value": _plain(list(value))}
    if ItemAdapter.is_item(value):
        return {_KIND: name_of(kind), "value": _plain(_fields_of(value))}
    raise UnstorableError(f"a value of the type {kind.__name__}")


def _plain_fields(fields: Mapping[str, Any]) -> dict[str, Any]:
    plain = {}
    for key, value in fields.items():
        try:
            plain[key] = _plain(value)
        except UnstorableError as error:
            error.keys.append(key)
            raise
    return plain


def _fields_of(item: Any) -> dict[str, Any]:
    """Give an object's other attributes too, such as those that `__post_init__` sets."""
    fields = dict(ItemAdapter(item))
    return fields if isinstance(item, Mapping) else fields | getattr(item, "__dict__", {})


def instance(kind: Any, value: Any) -> Any:
    """Converters and validators have seen the values once, and must not change them again."""
    if issubclass(kind, Enum):
        return kind(value)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, value)
    if not ItemAdapter.is_item_class(kind):
        raise SpideyError(f"the crawl has a {kind.__name__}, which is no item")
    if hasattr(kind, "model_construct"):
        return kind.model_construct(**value)
    item = kind.__new__(kind)
    if isinstance(item, dict):
        dict.update(item, value)
    elif isinstance(item, Item):
        Item.__init__(item)
        for name, each in value.items():
            # Some spiders declare fields as they go.
            item.fields.setdefault(name, Field())
            Item.__setitem__(item, name, each)
    else:
        for name, each in value.items():
            object.__setattr__(item, name, each)
    return item


def _in_zone(moment: datetime, zone: str | None) -> datetime:
    return moment.astimezone(ZoneInfo(zone)) if zone else moment
