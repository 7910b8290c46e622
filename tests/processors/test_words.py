"""--main-text, --stop-words and the top words."""

import pytest

from spidey_project import SpideyConfig, UsageError
from spidey_project.options.stop_words import parse_stop_words, with_stop_words
from tests.site import page

ENGLISH = "<html lang=en><title>Home</title><nav>Menu</nav><p>The die is a test of the die"
GERMAN = "<p>Der Fahr&shy;plan und die Bahn, und der Fahrplan 7"


@pytest.fixture
def site(serve):
    return serve({"/": page("/de", text=ENGLISH), "/de": GERMAN})


def words(run):
    return run.report["results"]["word-counter"]


def test_the_summary_leaves_out_stop_words_and_the_counts_stay_whole(site, spidey):
    run = spidey.crawl(site.url())
    assert "Top words: Fahrplan 2, Bahn 1, Home 1, Menu 1, test 1\n" in run.out
    assert words(run)["die"] == 3
    assert words(run)["the"] == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (("--stop-words", "auto"), "Home Menu die test Fahrplan Bahn 7"),
        (("--stop-words", "auto", "--main-text", "--fold-case"), "die test fahrplan bahn 7"),
        (("--stop-words", "EN-us", "--main-text"), "die test Der der und Fahrplan Bahn 7"),
        (("--stop-words", "en,de", "--main-text"), "test Fahrplan Bahn 7"),
    ],
)
def test_stop_words_are_left_out(site, spidey, options, expected):
    assert words(spidey.crawl(site.url(), *options)).keys() == set(expected.split())


@pytest.mark.parametrize(
    "saved",
    [
        "the\nüber\n".encode(),
        "\ufeffThe\r\n\r\nU\u0308BER # a comment\r\n".encode(),
        '"the";"über";\n'.encode("utf-16"),
        "| Snowball's list\nthe | article\nüber".encode(),
    ],
)
def test_a_file_as_people_save_it(tmp_path, saved):
    (tmp_path / "stop.txt").write_bytes(saved)
    config = with_stop_words(SpideyConfig(stop_words=tmp_path / "stop.txt"))
    assert parse_stop_words(config.stop_words).words == {"the", "über"}


@pytest.mark.parametrize(
    ("text", "cause"), [("# none", "lists no word"), ("a " * 600_000, "1 MB")], ids=["empty", "big"]
)
def test_a_useless_file_is_refused(tmp_path, text, cause):
    (tmp_path / "stop.txt").write_text(text)
    with pytest.raises(UsageError, match=cause):
        with_stop_words(SpideyConfig(stop_words=tmp_path / "stop.txt"))


def test_an_unknown_language_is_refused_before_any_request(site, spidey):
    spidey("crawl", site.url(), "--stop-words", "english").assert_one_line(2, "'english' is no file", " en ")
    assert site.hits == []
