import asyncio
import operator
import os
import signal
import threading
from collections import Counter

import pytest

from spidey_project import FetchError, Monoid, Processor, SpideyConfig, SpideyError, crawl, crawl_sync
from tests.own_processors import EncodedStatuses, Fussy, Paths, Statuses
from tests.site import Raw, Reply, page


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_runs_many_times_in_or_out_of_a_loop_and_leaves_no_file(serve, tmp_path):
    site = serve({"/": page("/a", text="word")})

    async def inside_a_loop():
        together = await asyncio.gather(crawl(site.url(), None, Paths()), crawl(site.url(), None, Paths()))
        return [*together, crawl_sync(site.url(), None, Paths())]

    assert [crawl_sync(site.url(), SpideyConfig(), Paths()), *asyncio.run(inside_a_loop())] == [["/", "/a"]] * 4
    assert crawl_sync(site.url()) == {"word-counter": {"word": 1}, "broken-link-detector": [site.url("/a")]}
    assert list(tmp_path.iterdir()) == []


def test_values_stay_python_objects_and_responses_have_their_fields(serve):
    class Responses(Processor):
        monoid = Monoid(identity=tuple, combine=operator.add)

        async def apply(self, url, response):
            return (response,)

    reply = Reply("я".encode("cp1251"), 503, {"X-A": "b"}, "Text/Plain; charset=Windows-1251")
    [response] = crawl_sync(serve({"/": reply}).url(), SpideyConfig(), Responses())
    assert (response.status, response.headers["x-a"], response.body, response.text) == (503, "b", b"\xff", "я")
    assert (response.content_type.mime_type, response.content_type.charset) == ("text/plain", "windows-1251")
    assert (response.is_success, response.is_client_error, response.is_server_error) == (False, False, True)


def test_a_page_whose_processor_fails_is_worth_the_identity_and_has_no_links(serve):
    site = serve({"/": page("/bad", "/good"), "/bad": page("/hidden")})
    assert crawl_sync(site.url(), SpideyConfig(), Fussy()) == ["/", "/good"]


def test_without_tolerance_the_first_failure_is_raised_at_once(serve):
    site = serve({"/": page("/slow", "/stuck", "/bad"), "/slow": page(delay=600), "/cut": Raw([])})
    strict = SpideyConfig(tolerate_errors=False, timeout=600)
    with pytest.raises(KeyError, match="no good"):
        crawl_sync(site.url(), strict, Fussy())
    with pytest.raises(FetchError, match="connection-failed"):
        crawl_sync(site.url("/cut"), strict, Paths())


def test_stored_values_must_come_back_equal(serve):
    site, stored = serve({"/": page("/a")}), SpideyConfig(store="sqlite:///s.db")
    with pytest.raises(SpideyError, match="encode and decode"):
        crawl_sync(site.url(), stored, Statuses())
    assert crawl_sync(site.url(), stored, EncodedStatuses()) == {200, 404}


def test_a_stored_counter_stays_a_counter(serve):
    class MostLetters(Processor):
        monoid = Monoid(identity=Counter, combine=operator.or_)

        async def apply(self, url, response):
            return Counter(letter for letter in response.text if letter in "xy")

    site = serve({"/": page("/a", text="xxx"), "/a": "xxy", "/b": "x"})
    most = crawl_sync([site.url(), site.url("/b")], SpideyConfig(store="sqlite:///s.db"), MostLetters())
    assert (type(most), most) == (Counter, {"x": 3, "y": 1})


def test_mistakes_in_a_script_are_named(serve, monkeypatch):
    class Parsing(Paths):
        async def apply(self, url, response):
            return await response.parse(page)

    site = serve({"/": "home"})
    with pytest.raises(SpideyError, match="SpideyConfig or None"):
        crawl_sync(site.url(), Paths())
    monkeypatch.setattr(page, "__module__", "__main__")
    with pytest.raises(SpideyError, match="a module of its own"):
        crawl_sync(site.url(), SpideyConfig(tolerate_errors=False), Parsing())


def test_cancelling_the_call_stops_the_crawl(serve):
    site = serve({"/": page(delay=600)})

    async def give_up():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(crawl(site.url(), SpideyConfig(timeout=600), Paths()), 0.5)
        await asyncio.sleep(0.2)
        return asyncio.all_tasks()

    assert len(asyncio.run(give_up())) == 1


def test_a_loop_that_ends_on_another_error_stops_the_crawl_and_leaves_it_to_resume(serve):
    asked, stored = threading.Event(), SpideyConfig(store="sqlite:///s.db", crawl_id="c")

    def slow_at_first(hit):
        delay = 0 if asked.is_set() else 600
        asked.set()
        return page(delay=delay)

    async def fail():
        await asyncio.to_thread(asked.wait)
        raise LookupError

    async def both():
        await asyncio.gather(crawl(site.url(), stored, Paths()), fail())

    site = serve({"/": page("/a"), "/a": slow_at_first})
    with pytest.raises(LookupError):
        asyncio.run(both())
    assert not [each for each in threading.enumerate() if each.name.startswith("spidey-")]
    assert crawl_sync(site.url(), stored.replace(time_limit=10), Paths()) == ["/", "/a"]


def test_an_interrupt_in_a_notebook_stops_the_crawl(serve):
    def interrupt(hit):
        os.kill(os.getpid(), signal.SIGUSR1)
        return page(delay=600)

    async def cell():
        crawl_sync(serve({"/": interrupt}).url(), SpideyConfig(timeout=600), Paths())

    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        asyncio.run(cell())
    signal.signal(signal.SIGUSR1, before)
    assert not [thread for thread in threading.enumerate() if thread.name == "spidey-heartbeat"]


@pytest.mark.parametrize("name", ["word-counter", "my paths, all", ""])
def test_a_processor_may_have_any_name(serve, name):
    processor = Paths()
    processor.name = name
    assert crawl_sync(serve({"/": "home"}).url(), None, processor) == ["/"]
