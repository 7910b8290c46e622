import operator
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project import Monoid, check_monoid_laws
from spidey_project.processors.broken_link_detector import BrokenLinkDetector
from spidey_project.processors.file_output import FileOutput, file_name
from spidey_project.processors.findings import INVALID_URL, Finding, Referrer
from spidey_project.processors.link_checker import LinkChecker
from spidey_project.processors.search_index import SearchIndex
from spidey_project.processors.word_counter import WordCounter

words = st.text("abc", min_size=1, max_size=2)


def findings(pages_by_url):
    return {url: Finding(url, INVALID_URL, [*map(Referrer, pages)]) for url, pages in pages_by_url.items()}


@pytest.mark.parametrize(
    ("processor", "values"),
    [
        (WordCounter, st.lists(words).map(Counter)),
        (BrokenLinkDetector, st.lists(words)),
        (FileOutput, st.dictionaries(words, words)),
        (SearchIndex, st.lists(words)),
        (LinkChecker, st.dictionaries(words, st.lists(words)).map(findings)),
    ],
)
@given(data=st.data())
def test_the_built_in_monoids_keep_the_laws(processor, values, data):
    check_monoid_laws(processor.monoid, data.draw(st.lists(values, min_size=1, max_size=3)))


@given(st.lists(st.text(max_size=3), max_size=70))
def test_a_fold_keeps_order(values):
    assert Monoid(str, operator.add).fold(values) == "".join(values)


@pytest.mark.parametrize(
    ("monoid", "law"),
    [
        (Monoid(lambda: 1, operator.add), "left identity"),
        (Monoid(int, lambda a, b: abs(a - b)), "associativity"),
        (Monoid(int, operator.add, bulk=lambda values: max(values, default=0)), "bulk"),
    ],
)
def test_the_law_helper_names_the_broken_law(monoid, law):
    with pytest.raises(AssertionError, match=law):
        check_monoid_laws(monoid, [1, 2, 3])


@given(st.lists(st.sampled_from(["..", "/", "%2F", "%5C", "%00", "CON", ".", "%20", ":", "?", "*", "%D1%8F" * 40])))
def test_file_names_are_legal_everywhere_and_stay_in_their_folder(parts):
    url = "http://site.test/" + "".join(parts)
    name = file_name(url)
    assert re.fullmatch(r"[0-9a-f]{20}-[\w.-]*[\w-]", name) and len(name.encode()) < 200
    assert name.lower() != file_name(url + "A").lower() != file_name(url + "a").lower()


def test_a_file_name_ends_like_its_url():
    assert file_name("http://site.test/docs/a%20b.html?x=1").endswith("-site.test_docs_a_b.html")
