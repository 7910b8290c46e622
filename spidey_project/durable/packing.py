"""A spider's Requests and items, as the store keeps them."""

import inspect
import json
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from typing import Any, cast

from itemadapter import ItemAdapter
from scrapy import Request, Spider
from scrapy.utils.httpobj import urlparse_cached
from scrapy.utils.serialize import ScrapyJSONEncoder

from spidey_project.base.errors import SpideyError
from spidey_project.base.net.urls import without_fragment
from spidey_project.download.visit import META_KEY
from spidey_project.durable import plain_data
from spidey_project.durable.links import is_link
from spidey_project.durable.plain_data import UnstorableError
from spidey_project.plan.requests import Wish

# MongoDB's documents hold 16 MB.
_LARGEST_REQUEST = 10_000_000
_CALLBACKS = ("callback", "errback")
_DEFAULTS = {"method": "GET", "encoding": "utf-8"}


class RequestPacker:
    def __init__(self, spider: Spider, *, filters: bool) -> None:
        self._spider = spider
        self._filters = filters
        self._names: dict[Callable[..., Any], str] = {}

    def is_filtered(self, request: Request) -> bool:
        return self._filters and not request.dont_filter

    def wish(self, request: Request, maker: str) -> Wish:
        """Raises SpideyError, which names what can't be stored and `maker`, the callback that made the Request."""
        try:
            packed = plain_data.dumps(self._fields_of(request))
        except UnstorableError as error:
            name, *keys = reversed(error.keys or ["a value"])
            place = f"{name}{''.join(f'[{key!r}]' for key in keys if key != 'value')}"
            advice = "make it a method of the spider" if name in _CALLBACKS else "pass plain data or an item"
            raise SpideyError(f"{self._about(request, maker)}: {place} is {error}; {advice}") from None
        if len(packed) > _LARGEST_REQUEST:
            raise SpideyError(f"{self._about(request, maker)}: it is over {_LARGEST_REQUEST:,} bytes")
        is_filtered = self.is_filtered(request)
        link = without_fragment(request.url) if is_filtered and is_link(request, self._spider) else ""
        host = urlparse_cached(request).hostname or ""
        return Wish(self.fingerprint(request), "" if is_filtered else "yes", host, link, packed)

    def fingerprint(self, request: Request) -> str:
        return self._spider.crawler.request_fingerprinter.fingerprint(request).hex()

    def unpack(self, packed: str) -> Request:
        """Raises SpideyError if the spider's code has changed too much."""
        fields = plain_data.loads(packed)
        kind = plain_data.class_named(fields.pop("class")) if "class" in fields else Request
        for name in fields.keys() & _CALLBACKS:
            method = getattr(self._spider, fields[name], None)
            if not callable(method):
                raise SpideyError(f"the crawl has a Request for {fields[name]}, which is no method of the spider")
            fields[name] = method
        if not issubclass(kind, Request):
            raise SpideyError(f"the crawl has a {kind.__name__}, which is no Request")
        # A subclass's `__init__` has had its say, and must not add to the URL or the headers again.
        request: Request = kind.__new__(kind)
        attributes = fields.pop("attributes", {})
        Request.__init__(request, **fields)
        for name, value in attributes.items():
            setattr(request, name, value)
        return request

    def _about(self, request: Request, maker: str) -> str:
        receiver = getattr(request.callback, "__name__", "") if request.callback else "parse"
        return f"{maker} made a Request{f' for {receiver}' if receiver.isidentifier() else ''} that can't be stored"

    def _fields_of(self, request: Request) -> dict[str, Any]:
        fields = {}
        for name in Request.attributes:
            value = getattr(request, name)
            if value and value != _DEFAULTS.get(name):
                fields[name] = value
        for name in fields.keys() & _CALLBACKS:
            fields[name] = self._name_of(fields[name], name)
        if "headers" in fields:
            fields["headers"] = {_text(name): list(map(_text, values)) for name, values in request.headers.items()}
        if META_KEY in request.meta:
            fields["meta"] = {key: value for key, value in request.meta.items() if key != META_KEY}
        if type(request) is not Request:
            fields["class"] = plain_data.name_of(type(request))
            in_dict, in_slots = cast(Any, object.__getstate__(request))
            attributes = (in_dict or {}) | in_slots
            fields["attributes"] = {name: attributes[name] for name in attributes if name not in Request.__slots__}
        return fields

    def _name_of(self, method: Callable[..., Any], role: str) -> str:
        if method not in self._names:
            names = (name for name in dir(self._spider) if self._is_method(name, method))
            name = next(names, None)
            if name is None:
                label = getattr(method, "__name__", type(method).__name__).strip("<>")
                error = UnstorableError(f"a {label}" if label in ("lambda", "partial") else f"the function {label}")
                error.keys.append(role)
                raise error
            self._names[method] = name
        return self._names[method]

    def _is_method(self, name: str, method: object) -> bool:
        """No property is evaluated."""
        is_routine = inspect.isroutine(inspect.getattr_static(self._spider, name, None))
        return is_routine and getattr(self._spider, name, None) == method


def _text(header: bytes) -> str | bytes:
    return header.decode() if header.isascii() else header


def pack_item(item: Any) -> str:
    """A value that can't be stored is kept as what an exporter would write of it."""
    with suppress(UnstorableError):
        return plain_data.dumps(item)
    if not ItemAdapter.is_item(item):
        return plain_data.dumps(None)
    adapter = ItemAdapter(item)
    odd = [name for name in adapter if not _is_storable(adapter[name])]
    # An export may pick its items by their class. A serializer would be given text that it can't take, though.
    if not any(_serializer(adapter, name) for name in odd):
        with suppress(UnstorableError):
            fields = {name: _as_exported(adapter[name]) for name in adapter}
            return plain_data.dumps(plain_data.instance(type(item), fields))
    return plain_data.dumps(_as_dict(adapter))


def _is_storable(value: Any) -> bool:
    try:
        plain_data.dumps(value)
    except UnstorableError:
        return False
    return True


def _serializer(adapter: ItemAdapter, name: str) -> Any:
    return adapter.get_field_meta(name).get("serializer")


def _as_dict(adapter: ItemAdapter) -> dict[str, Any]:
    return {name: _as_exported((_serializer(adapter, name) or _as_exported)(adapter[name])) for name in adapter}


def _as_exported(value: Any) -> Any:
    if _is_storable(value):
        return value
    if ItemAdapter.is_item(value) or isinstance(value, Mapping):
        return _as_dict(ItemAdapter(value if ItemAdapter.is_item(value) else dict(value)))
    if isinstance(value, Collection):
        return list(map(_as_exported, value))
    try:
        return json.loads(ScrapyJSONEncoder().encode(value))
    except TypeError:
        return str(value)
