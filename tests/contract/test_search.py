"""What every index must do."""

import os
from contextlib import ExitStack
from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spidey_project.options import values
from spidey_project.search.query import Filters, parse_query
from spidey_project.search.service import Search, open_index
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.entries import Entry
from tests.searchd import Searchd


def entry(key, *chunks, language="en", **fields):
    return Entry(**{"url": f"http://news.test/{key}"} | fields, key=key, language=language, chunks=list(chunks))


ENTRIES = [
    entry(
        "ru",
        "На переговорах обсудили Ёлки и zebras.",
        language="ru",
        resource_id=1,
        published="2021-03-17T23:00:00+00:00",
    ),
    entry(
        "en", "They were running <b>tests</b> near the bridge.", resource_id=2, published="2022-01-01T00:00:00+00:00"
    ),
    entry("de", "Die Häuser stehen.", language="de"),
    entry("fr", "Les négociations continuent.", language="fr"),
    entry("es", "Las reuniones terminaron.", language="es"),
    entry("pt", "Os presidentes falaram.", language="pt"),
    entry("long", "Alpha comes first and ends in red", "wine opens the second, with omega", "Third has gamma."),
    entry("titled", "Something else.", title="Omega"),
    entry("twin1", "A shared story.", url="http://news.test/shared", resource_id=1),
    entry("twin2", "A shared story.", url="http://news.test/shared", resource_id=2),
]


@pytest.fixture(params=["fts5", "searchd"])
def search(request, tmp_path):
    with ExitStack() as stack:
        url = None
        if request.param == "searchd":
            real = os.environ.get("SPIDEY_TEST_MANTICORE")
            url = f"manticore://{real}/spidey_test" if real else stack.enter_context(Searchd(tmp_path)).start().url
        store = open_store(TEMPORARY_STORE)
        index = open_index(url, store, TEMPORARY_STORE)
        stack.callback(store.close)
        stack.callback(index.close)
        store.entries.put(ENTRIES)
        service = Search(store, index)
        service.rebuild()
        service.store = store
        service.put = lambda *entries: (store.entries.put(entries), service.catch_up())
        service.keys = lambda text, **filters: [hit.entry.key for hit in service.find(text, Filters(**filters), 50)]
        yield service


pytestmark = pytest.mark.xdist_group("search")


def test_queries(search):
    expected = {
        "ПЕРЕГОВОРЫ": ["ru"],
        "елка": ["ru"],
        "zebra": ["ru"],
        "runs": ["en"],
        "Haus": ["de"],
        "négociation": ["fr"],
        "reunión": ["es"],
        "presidente": ["pt"],
        "runni*": ["en"],
        "переговора*": ["ru"],
        "negoc*": ["fr"],
        "runni": [],
        '"comes first"': ["long"],
        '"first comes"': [],
        '"red wine"': [],
        '"run test"': [],
        "alpha gamma": ["long"],
        "alpha -gamma": [],
        "omega -gam*": ["titled"],
        "omega": ["titled", "long"],
        'omega -"first comes"': ["titled", "long"],
        'omega -"comes first"': ["titled"],
        '"comes first" omega': ["long"],
        '"comes first" gamm*': ["long"],
        "-alpha": [],
        "": [],
        "NEAR bridge": ["en"],
        "alpha OR bridge": [],
        '(alpha) "omega': ["long"],
    }
    assert {text: search.keys(text) for text in expected} == expected


def test_a_hit_has_its_best_chunk_in_the_original_words_as_escaped_html(search):
    def found(text):
        hit = search.find(text, Filters(), 1)[0].to_json()
        return hit["chunk"], hit["snippet"]

    assert found("alpha omega second") == (1, "wine opens the <mark>second</mark>, with <mark>omega</mark>")
    assert found("переговоры елк*") == (0, "На <mark>переговорах</mark> обсудили <mark>Ёлки</mark> и zebras.")
    assert found("test")[1] == "They were running &lt;b&gt;<mark>tests</mark>&lt;/b&gt; near the bridge."
    search.put(entry("far", "filler " * 200 + "needle " + "filler " * 200))
    assert found("needle")[1] == "… " + "filler " * 8 + "<mark>needle</mark>" + " filler" * 23 + " …"


def test_filters_and_one_hit_for_a_story(search):
    assert len(search.keys("shared")) == 1 and search.keys("shared", resource_id=2) == ["twin2"]
    assert search.keys("zebra", language="ru") == ["ru"] and search.keys("zebra", language="en") == []
    search.put(*(replace(each, title="any") for each in ENTRIES))
    assert search.keys("any", until=values.last_moment("2021-03-17")) == ["ru"]
    assert search.keys("any", since=values.moment("2021-03-18")) == ["en"]


def test_paging_reaches_every_hit_once(search):
    search.put(*(entry(f"n{number}", "common word") for number in range(1100)))
    pages = [search.find("common", Filters(), 500, offset) for offset in (0, 500, 1000)]
    assert len({hit.entry.key for page in pages for hit in page}) == sum(map(len, pages)) == 1100


def test_old_text_leaves_the_index(search):
    search.put(entry("long", "Alpha alone."), entry("de"))
    assert [search.keys(text) for text in ("alpha", "gamma", "Haus")] == [["long"], [], []]


NASTY = [
    *"\"'`*-!$()/<>@\\^|~=:;%{}[],.+ \0\n",
    "NEAR/2",
    "OR",
    "NOT",
    "MAYBE",
    "SENTENCE",
    "alpha",
    "я",
    "ẞ",
    "_",
    "\u0301",
]


@settings(max_examples=300)
@given(text=st.text() | st.lists(st.sampled_from(NASTY)).map("".join))
@example(text="'); DROP TABLE feed; --")
@example(text="a" * 5000 + " b" * 5000 + ' "' + "c " * 5000 + '" \udcff')
def test_no_query_is_an_error_or_anything_but_words(search, text):
    assert isinstance(search.keys(text), list)
    query = parse_query(text, ["en", "ru"])
    terms = [term for clause in query.required + query.excluded for run in clause.alternatives for term in run]
    assert all(term and not (each.isascii() and not (each.isalnum() or each == "_")) for term in terms for each in term)
    assert search.keys("alpha") == ["long"]


def test_an_emptied_index_is_filled_again_and_a_huge_entry_blocks_nothing(search):
    search.put(entry("huge", *["переговоры " * 300] * 2000, title="Giant", language="ru"))
    search.index.clear()
    Search(search.store, search.index).catch_up()
    assert [search.keys(text) for text in ("giant -x-19*", "alpha -omega-gam*")] == [["huge"], ["long"]]


def test_a_forgotten_entry_leaves_the_index(search):
    search.forget(["long", "unknown"])
    assert search.keys("omega") == ["titled"]
