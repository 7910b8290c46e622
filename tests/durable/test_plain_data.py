"""What goes into the store comes out as it was."""

from collections import Counter, OrderedDict, defaultdict, namedtuple
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path

import pytest
import scrapy
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.errors import SpideyError
from spidey_project.durable.packing import pack_item
from spidey_project.durable.plain_data import UnstorableError, dumps, loads

Point = namedtuple("Point", "x y")


@dataclass
class Shelf:
    books: list = field(default_factory=list)

    def __post_init__(self):
        self.books.append("one more")
        self.size = len(self.books)


class Priced(scrapy.Item):
    price = scrapy.Field(serializer=lambda price: f"{price.real:.2f}")
    other = scrapy.Field()


class Cents(scrapy.Item):
    def __setitem__(self, name, value):
        self.fields[name] = scrapy.Field()
        super().__setitem__(name, 100 * value)


KEYS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(allow_nan=False),
    st.text(st.characters()),
    st.sampled_from(["$", "value"]),
    st.binary(),
    st.dates(),
    st.times(),
    st.datetimes(),
    st.timedeltas(),
    st.decimals(allow_nan=False),
    st.uuids(),
)
VALUES = st.recursive(
    KEYS | st.sets(KEYS, max_size=3),
    lambda inner: (
        st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner) | st.builds(Point, inner, inner)
    ),
    max_leaves=8,
)


@given(VALUES)
def test_plain_data_is_one_line_that_reads_back_the_same(value):
    text = dumps(value)
    assert text.isascii() and text.isprintable()
    assert loads(text) == value and dumps(loads(text)) == text


@pytest.mark.parametrize(
    "value", [Counter("aab"), OrderedDict(b=1), defaultdict(list, a=[1]), Path("a"), Priced(price=1)]
)
def test_a_value_keeps_its_type(value):
    assert (loads(dumps(value)), type(loads(dumps(value)))) == (value, type(value))


def test_an_item_is_not_set_up_twice():
    assert vars(loads(dumps(Shelf()))) == {"books": ["one more"], "size": 1}
    stored = dumps(Cents(price=1))
    Cents.fields.clear()
    assert loads(stored) == {"price": 100}


def test_what_would_come_back_changed_is_refused():
    loop = []
    loop.append(loop)
    for value in (loop, defaultdict(lambda: 1), type("Made", (scrapy.Item,), {})(), range(3)):
        with pytest.raises(UnstorableError):
            dumps(value)


@pytest.mark.parametrize("name", ["subprocess:Popen", "os:system", "this:anything"])
def test_a_store_cannot_name_other_code(name):
    with pytest.raises(SpideyError):
        loads(f'{{"$": "{name}", "value": {{}}}}')


def test_a_number_of_another_class_is_exported_as_a_number():
    item = {"mean": type("float64", (float,), {})(1.5), "stars": IntEnum("Stars", "ONE").ONE}
    assert loads(pack_item(item)) == {"mean": 1.5, "stars": 1}


def test_an_item_with_other_values_is_kept_as_its_export():
    kept = loads(pack_item(Priced(price=1, other={"a": 2j}.values())))
    assert (type(kept), kept) == (Priced, {"price": 1, "other": ["2j"]})
    assert loads(pack_item(Priced(price=2j + 1, other=range(2)))) == {"price": "1.00", "other": [0, 1]}
