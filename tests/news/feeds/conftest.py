import pytest

from tests.news.feeds.newsroom import Newsroom


@pytest.fixture
def news(spidey, store_url):
    return Newsroom(spidey, store_url)


@pytest.fixture
def local(spidey):
    return Newsroom(spidey, "sqlite:///news.db")
