"""What every index must do."""

import os
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spidey_project.news.search.alerts import Alert
from spidey_project.news.search.base import Sort
from spidey_project.news.search.query import Filters, parse_query
from spidey_project.news.search.service import Search, open_index
from spidey_project.options import values
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.entries import Entry, Revision
from tests.searchd import Searchd


def entry(key, *chunks, language="en", **fields):
    defaults = {"url": f"http://news.test/{key}", "content": "\n\n".join(chunks)}
    return Entry(**defaults | fields, key=key, language=language, chunks=list(chunks))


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
        service.marks = lambda text: [
            run for hit in service.find(text, Filters(), 50) for run, matched in hit.snippet.runs if matched
        ]
        yield service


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
        "comes-first": ["long"],
        "alpha.first": [],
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
        "alpha OR nothing": ["long"],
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
    " OR ",
    "AND",
    "title:",
    "author:",
    "site:",
    "C++",
    "&",
    "#",
    "東",
    "。",
    "Ⓔ",
    "\u00ad",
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
@example(text=" OR ".join(f'title:"Газпром рынок Киев Львов négociations {"houses " * 26}{n}"' for n in range(99)))
@example(text=" ".join(f'-"Газпром рынок Киев Львов négociations {n}" word{n}*' for n in range(99)))
@example(text="(" * 5000 + "東京" * 5000)
def test_no_query_is_an_error_or_anything_but_words(search, text):
    assert isinstance(search.keys(text), list)
    query = parse_query(text, ["en", "ru"])
    clauses = [*chain.from_iterable(query.required), *query.excluded]
    terms = [term for clause in clauses for run in clause.alternatives for term in run]
    assert all(term and not (each.isascii() and not (each.isalnum() or each == "_")) for term in terms for each in term)
    assert search.keys("alpha") == ["long"]


def test_an_emptied_index_is_filled_again_and_a_huge_entry_blocks_nothing(search):
    search.store.entries.put([entry("huge", *["переговоры " * 300] * 2000, title="Giant", language="ru")])
    search.index.clear()
    Search(search.store, search.index).catch_up()
    assert [search.keys(text) for text in ("giant -x-19*", "alpha -omega-gam*")] == [["huge"], ["long"]]


def test_a_forgotten_entry_leaves_the_index(search):
    search.forget(["long", "unknown"])
    assert search.keys("omega") == ["titled"]


def assert_finds(search, expected):
    assert {text: sorted(search.keys(text)) for text in expected} == expected


def test_operators_and_fields(search):
    search.put(
        entry("iran", "Oil from Iran and Oman.", title="Tankers wait", author="Jane Roe", url="http://www.a.test/1"),
        entry("qatar", "Gas from Qatar, says Jane Roe.", title="Mice eat cables", url="http://world.a.test:81/2"),
        entry("both", "Iran or Qatar: tankers carry oil.", author="Roe, Jane", url="http://not-a.test/3"),
        entry("idn", "Far away.", url="http://xn--e1afmkfd.test/"),
        entry("crash", "Crash site: 5 dead."),
    )
    expected = {
        "iran OR qatar": ["both", "iran", "qatar"],
        "iran or qatar": ["both"],
        "iran AND qatar": ["both"],
        '"AND" oman': ["iran"],
        "oil oman OR gas": ["iran"],
        "(oman OR gas) AND oil": ["iran"],
        'oman OR "from qatar" OR carr*': ["both", "iran", "qatar"],
        "iran OR qatar -oil": ["qatar"],
        "iran -(oman OR gas)": ["both"],
        "OR oman OR": ["iran"],
        "AND": [],
        "title:tanker": ["iran"],
        "Title:tank*": ["iran"],
        "crash site: 5 dead": ["crash"],
        "title:mouse": ["qatar"],
        'title:"eat cable"': ["qatar"],
        'title:"cables eat"': [],
        "title:(tanker OR cable)": ["iran", "qatar"],
        "title:cable OR oman": ["iran", "qatar"],
        "title:tanker oman": ["iran"],
        "tanker -title:tanker": ["both"],
        "roe": ["both", "iran", "qatar"],
        "author:roe": ["both", "iran"],
        "author:ja*": ["both", "iran"],
        'author:"jane roe"': ["iran"],
        "roe -author:roe": ["qatar"],
        "author:oil": [],
        "site:a.test": ["iran", "qatar"],
        "site:https://WWW.A.test/ oil": ["iran"],
        "site:world.a.test OR site:not-a.test": ["both", "qatar"],
        "oil -site:a.test": ["both"],
        "site:пример.test": ["idn"],
        "site:[": [],
    }
    assert_finds(search, expected)
    assert search.marks("title:mouse") == ["Mice"]
    assert search.marks('author:"jane roe"') == ["Jane", "Roe"]


def test_names_with_signs_are_words_of_their_own(search):
    search.put(
        entry("att", "AT&T's network, and the S&P 500."),
        entry("cpp", "Written in C++17, by a C++ developer."),
        entry("cyrillic", "Пишем на С++.", language="ru"),
        entry("sharp", "A C# developer."),
        entry("decoy", "At T-Mobile, plan C is at gate T. Johnson&Johnson has Notepad++.", title="At T, C"),
    )
    expected = {
        "AT&T": ["att"],
        "at&t": ["att"],
        '"S&P 500"': ["att"],
        "C++": ["cpp", "cyrillic"],
        "c#": ["sharp"],
        "C": ["decoy"],
        '"C++ developer"': ["cpp"],
        "developer -C#": ["cpp"],
        "johnson notepad": ["decoy"],
        "Notepad++": ["decoy"],
    }
    assert_finds(search, expected)
    assert search.marks("AT&T") == ["AT&T"]
    assert search.marks("C++ developer") == ["C++", "C++", "developer"]


# A language, a word as it is typed, and a word that it must find and highlight.
FORMS = [
    ("ru", "Газпром", "Газпрома"),
    ("ru", "Газпромом", "Газпром"),
    ("ru", "Газпрому", "Газпрома"),
    ("ru", "Газпрома", "Газпрому"),
    ("ru", "киев", "Киеве"),
    ("ru", "рынок", "рынке"),
    ("ru", "станке", "станок"),
    ("ru", "человек", "людей"),
    ("ru", "Египет", "Египте"),
    # No dictionary has these two.
    ("ru", "Зюзюхром", "Зюзюхроме"),
    ("ru", "Хуавей", "Хуавея"),
    ("uk", "Львів", "Львова"),
    ("en", "mouse", "mice"),
    ("en", "go", "went"),
    ("de", "gehen", "ging"),
    ("fr", "oeil", "yeux"),
    ("ru", "замок", "за\u0301мок"),
    ("ru", "доро\u0301га", "дороге"),
    ("de", "Bundesregierung", "Bundes\u00adregierung"),
    ("pl", "Lodz", "Łódź"),
    ("en", "Ørsted", "Orsted"),
    ("en", "Dokovic", "Đoković"),
    ("es", "policia", "policía"),
    ("pt", "eleicao", "eleições"),
    ("tr", "istanbul", "İstanbul"),
    ("el", "αθηνα", "Αθήνα"),
    ("ar", "محمد", "مُحَمَّد"),
    ("en", "office", "o\ufb03ce"),
]


def test_a_word_finds_and_highlights_its_inflections_whatever_the_marks(search):
    search.put(*(entry(f"form{n}", f"1 {word}, 2", language=language) for n, (language, _, word) in enumerate(FORMS)))
    found = {typed: search.marks(f"{typed} 1 2") for _, typed, _ in FORMS}
    for _, typed, word in FORMS:
        assert word in found[typed], typed


def test_inflections_in_phrases_and_what_is_no_inflection(search):
    search.put(
        entry("market", "На рынке труда в Киеве стали ждать мой отчёт.", language="ru"),
        entry("police", "La policía local.", language="es"),
        entry("mice", "The US has mice."),
    )
    expected = {
        '"рынок труда"': ["market"],
        '"в Киев"': ["market"],
        '"policia local"': ["police"],
        "труд -рынок": [],
        "статья": [],
        "мои*": [],
        "mou*": [],
        "we mice": [],
    }
    assert_finds(search, expected)


def test_chinese_and_japanese_words_are_found_inside_sentences(search):
    search.put(
        entry("zh", "他们在北京。都说iPhone手机很好用。", language="zh", title="中国经济增长"),
        entry("ja", "昨日は京都でコンピューターとｶﾞｽを買いました。", language="ja"),
        entry("ko", "서울에서 회의가 열렸다.", language="ko"),
    )
    expected = {
        "北京": ["zh"],
        "京都": ["ja"],
        "京": ["ja", "zh"],
        "京北": [],
        "iphone": ["zh"],
        "iPhone手机": ["zh"],
        "北京，手机": ["zh"],
        '"北京。都说"': ["zh"],
        "title:经济": ["zh"],
        "コンピューター": ["ja"],
        "ガス": ["ja"],
        "京 -北京": ["ja"],
        "北京 OR 서울": ["ko", "zh"],
    }
    assert_finds(search, expected)
    [hit] = search.find("北京 手机", Filters(), 1)
    assert hit.snippet.html == "他们在<mark>北京</mark>。都说iPhone<mark>手机</mark>很好用。"


def test_a_title_keeps_whatever_follows_its_last_word(search):
    search.put(entry("party", "The body.", title="Jubilee " + "🎉" * 12 + "!"))
    [hit] = search.find("jubilee", Filters(), 1)
    assert hit.title_runs == [("Jubilee", True), (" " + "🎉" * 12 + "!", False)]


def test_a_word_only_in_the_summary_title_or_author_is_found_and_shown(search):
    search.put(entry("parts", "The body.", title="Headline", summary="A standfirst.", author="Jane Roe"))
    snippets = [search.find(text, Filters(), 1)[0].snippet.html for text in ("standfirst", "headline", "roe")]
    assert snippets == [
        "A <mark>standfirst</mark>.",
        "<mark>Headline</mark> — The body.",
        "Jane <mark>Roe</mark> — The body.",
    ]


def test_sorting_listing_and_counting(search):
    def dated(key, text, day, feed, **fields):
        return entry(key, text, published=day and f"2026-03-{day}T00:00:00+00:00", feed=feed, **fields)

    def keys(text, sort=None, **filters):
        return [hit.entry.key for hit in search.find(text, Filters(**filters), 10, sort=sort)]

    search.put(
        dated("old", "Storm storm storm.", "01", "a"),
        dated("copy", "Storm storm storm.", "01", "b", url="http://news.test/old"),
        dated("new", "A storm is one of many things in this longer text.", "03", "a"),
        dated("calm", "Calm.", "02", "a", url="http://calm.test/"),
        dated("undated1", "Rain.", None, "a", first_seen="2026-03-04T00:00:00+00:00"),
        dated("undated2", "Rain.", None, "a", first_seen="2026-03-05T00:00:00+00:00"),
    )
    assert keys("storm", feed="a") == ["old", "new"]
    assert keys("storm", Sort.DATE, feed="a") == ["new", "old"]
    assert keys("storm", feed="b") == ["copy"]
    assert keys("", feed="a") == ["undated2", "undated1", "new", "calm", "old"]
    assert keys("-storm -rain", feed="a") == ["calm"]
    assert keys("", feed="a", until=values.moment("2026-03-02")) == ["calm", "old"]
    assert keys("", Sort.DATE)[2:4] == ["new", "calm"]
    assert keys("site:news.test")[2] == "new"
    assert keys("?!", feed="a") == []
    assert search.count("storm", Filters()) == 2
    assert search.count("", Filters(feed="a")) == 5
    assert search.count("-storm", Filters()) == 0


def test_a_page_with_several_urls_is_one_hit_at_its_canonical_url(search):
    url = "http://site.test/page"
    search.put(*(entry(f"page{n}", "Silk.", url=f"{url}?n={n}", canonical=url) for n in range(9)))
    assert search.count("silk", Filters()) == 1
    search.put(entry("page", "Silk.", url=url))
    assert search.keys("silk") == ["page"]


WRONG, RIGHT = "The mayor was arrested on Monday.", "The mayor was questioned on Monday."
STALE = entry("stale", WRONG, url="http://news.test/mayor", feed="slow", seen="2026-03-01T00:00:00+00:00")
CORRECTED = replace(
    entry("corrected", RIGHT, url=STALE.url, feed="fast", seen="2026-03-02T00:00:00+00:00"),
    revisions=[Revision("Scandal", WRONG, STALE.seen, "Handcuffs.")],
)


@pytest.mark.parametrize("order", [(STALE, CORRECTED), (CORRECTED, STALE)])
def test_the_newest_text_is_the_story(search, order):
    for each in order:
        search.put(each)
    for feed in (None, "slow", "fast"):
        assert search.keys("arrested", feed=feed) == []
        [hit] = search.find("mayor", Filters(feed=feed), 10)
        assert "questioned" in hit.snippet.html
        [hit] = search.find("arrested", Filters(feed=feed, all_revisions=True), 10)
        assert "<mark>arrested</mark>" in hit.snippet.html
        assert hit.is_earlier
        [hit] = search.find("mayor", Filters(feed=feed, all_revisions=True), 10)
        assert not hit.is_earlier
    for text in ("title:scandal", "handcuffs"):
        assert search.keys(text) == []
        assert search.keys(text, all_revisions=True) == ["corrected"]
    assert search.count("mayor", Filters(all_revisions=True)) == 1


def test_a_summary_that_quotes_a_retracted_sentence_is_not_found(search):
    search.put(replace(CORRECTED, summary="The mayor was arrested…", has_article=True))
    assert search.keys("arrested") == []


def test_another_feeds_wording_is_no_correction(search):
    article = entry("article", "A long report on the council, with every vote. " * 3, url=STALE.url)
    search.put(article, STALE)
    assert search.keys("vote") == ["article"]
    assert search.keys("arrested") == ["stale"]
    search.put(CORRECTED)
    assert search.keys("vote") == ["article"]
    search.put(replace(article, content=article.content + WRONG, chunks=[article.content + WRONG]))
    assert search.keys("arrested") == []


def test_a_correction_that_is_purged_takes_its_text_along(search):
    search.put(STALE, CORRECTED)
    search.store.entries.delete(["corrected"])
    search.forget(["corrected", *map(str, range(500))])
    assert search.keys("questioned", all_revisions=True) == []
    assert search.keys("mayor") == ["stale"]


def test_an_entry_that_has_gone_leaves_no_gap_even_if_the_index_was_not_told(search):
    search.put(*(entry(f"n{number}", "common word") for number in range(30)))
    search.store.entries.delete([f"n{number}" for number in range(27)])
    assert len(search.find("common", Filters(), 2)) == 2
    assert len(search.find("common", Filters(), 2, offset=2)) == 1
    assert search.count("common", Filters()) == 3


def test_an_alert_shows_a_story_once(search):
    def news(name="desk", limit=10):
        alert = Alert(search.store.notes, name)
        hits = list(alert.noting(search.stream("mayor", Filters(), limit, is_known=alert.has_shown)))
        alert.save()
        return [hit.entry.key for hit in hits]

    search.put(STALE)
    assert news() == ["stale"]
    search.put(CORRECTED)
    assert news() == []
    search.put(replace(STALE, url="http://news.test/moved"), entry("m1", "A mayor."), entry("m2", "A mayor."))
    assert sorted(news(limit=1) + news(limit=1)) == ["m1", "m2"]
    assert news() == []
    assert len(news("another")) == 4


PIECES = [
    "C++",
    "c#",
    "AT&T",
    "&",
    "+",
    "東",
    "京",
    "。",
    "ｶﾞ",
    "é",
    "ß",
    "İ",
    "й",
    "рынке",
    "\u0301",
    "\u00ad",
    " ",
    ".",
]


@settings(max_examples=150)
@given(text=st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_in_quotes_finds_and_highlights_itself(search, text):
    text = text.translate(dict.fromkeys(map(ord, '"“”„«»'), " "))
    search.put(entry("any", f"Start {text} end", language="fr"))
    marks = search.marks(f'"start {text} end"')
    assert marks[0] == "Start"
    assert marks[-1] == "end"
