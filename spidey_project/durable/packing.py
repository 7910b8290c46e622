"""A spider's Requests and items, as the store keeps them."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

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
        fingerprint = (
            self._spider.crawler.request_fingerprinter.fingerprint(request) if self.is_filtered(request) else b""
        )
        link = without_fragment(request.url) if is_link(request, self._spider) else ""
        return Wish(fingerprint.hex(), urlparse_cached(request).hostname or "", link, packed)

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
        request: Request = kind(**fields)
        return request

    def _about(self, request: Request, maker: str) -> str:
        receiver = getattr(request.callback, "__name__", "") if request.callback else "parse"
        return f"{maker} made a Request{f' for {receiver}' if receiver.isidentifier() else ''} that can't be stored"

    def _fields_of(self, request: Request) -> dict[str, Any]:
        fields = {}
        for name in request.attributes:
            value = getattr(request, name)
            is_own = name not in Request.attributes
            if is_own or (value and value != _DEFAULTS.get(name)):
                fields[name] = value
        for name in fields.keys() & _CALLBACKS:
            fields[name] = self._name_of(fields[name], name)
        if "headers" in fields:
            fields["headers"] = {_text(name): list(map(_text, values)) for name, values in request.headers.items()}
        if META_KEY in request.meta:
            fields["meta"] = {key: value for key, value in request.meta.items() if key != META_KEY}
        if type(request) is not Request:
            fields["class"] = plain_data.name_of(type(request))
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
    try:
        return plain_data.dumps(item)
    except UnstorableError:
        return plain_data.dumps(_as_exported(item) if ItemAdapter.is_item(item) else None)


def _as_exported(value: Any) -> Any:
    """Give what an exporter would write of a value that can't be stored as it is."""
    if isinstance(value, Mapping | list | tuple) or ItemAdapter.is_item(value):
        if isinstance(value, list | tuple):
            return list(map(_as_exported, value))
        adapter = ItemAdapter(value if ItemAdapter.is_item(value) else dict(value))
        return {name: _as_exported(_serialized(adapter, name)) for name in adapter}
    try:
        plain_data.dumps(value)
    except UnstorableError:
        try:
            return ScrapyJSONEncoder().default(value)
        except TypeError:
            return str(value)
    return value


def _serialized(adapter: ItemAdapter, name: str) -> Any:
    serializer = adapter.get_field_meta(name).get("serializer")
    return serializer(adapter[name]) if serializer else adapter[name]
