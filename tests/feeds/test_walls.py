from dataclasses import replace

import pytest

from spidey_project.feeds.walls import is_wall
from spidey_project.store.entries import Entry
from tests.feeds.documents import prose

ENTRY = Entry(title="Harbour strike ends", summary="Dockers return after the union accepted a pay offer on Monday.")
LEAD = "Dockers will return to work, the union said on Monday."


@pytest.mark.parametrize(
    "text",
    [
        "We use cookies. Accept all to continue.",
        "Harbour strike ends\n\nWe value your privacy. We and our partners store data on your device. " * 20,
        "Wir verwenden Cookies und benötigen Ihre Zustimmung, um diese Seite anzuzeigen.",
        "Мы используем файлы cookie. Продолжая, вы соглашаетесь с этим.",
        "Please enable JavaScript and disable any ad blocker.",
        "Checking your browser before you go on. This may take a few seconds.",
        "This article is for subscribers. Log in to read on.",
        "Hetkinen…",
    ],
)
def test_a_wall(text):
    assert is_wall(text, ENTRY)


@pytest.mark.parametrize(
    "text",
    [
        f"{LEAD} Subscribe to our newsletter.",
        f"{prose('ships', 30)} Subscribe to our newsletter. See our privacy policy.",
        "Work goes on at the port, and ships are unloaded again.",
    ],
)
def test_an_article(text):
    assert not is_wall(text, ENTRY)


def test_a_story_about_cookies_is_no_wall_and_may_be_behind_one():
    entry = Entry(title="Court rules on cookies", summary="Banners must change.")
    assert not is_wall("Judges said that cookies need a plain way to refuse cookies.", entry)
    assert is_wall("We use cookies. Give your consent, or subscribe.", entry)


def test_a_paywall_does_not_replace_an_article_with_its_first_lines():
    entry = replace(ENTRY, content=f"{LEAD} {prose('ships')}", has_article=True)
    assert is_wall(f"{LEAD} Subscribe to read on.", entry)
    assert not is_wall("This article was withdrawn, since it was wrong.", entry)


def test_a_teaser_of_common_words_does_not_make_a_wall_its_story():
    assert is_wall("To read this story, accept all cookies.", Entry(title="Talks", summary="Read more on this story."))


def test_a_feeds_whole_text_counts_as_its_teaser():
    assert is_wall("Hetkinen…", replace(ENTRY, summary="", content=ENTRY.summary))
