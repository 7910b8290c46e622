"""What every back end must do with crawls, jobs and cached pages."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from spidey_project.plan.jobs import Cookie, Crawl, Frontier, Job, Outcome, Result, State, Status, place_of
from spidey_project.store import open_store
from spidey_project.store.base import Backlog, CachedPage, Worker

DONE = Outcome(State.FETCHED, 200, digest="d")
HUGE = random.Random(1).randbytes(17_000_000)


def jobs(count, round=0, first=0):
    return [Job(place_of(n), f"http://site.test/{n}", round, round, turn=n) for n in range(first, first + count)]


@pytest.fixture(autouse=True)
def two_crawls(store):
    for number, name in enumerate("ab"):
        store.crawls.create(Crawl(name, {"url": ["u"], "max_depth": "inf"}, "series", float(number)))


def test_a_crawl_is_created_once_and_changed_only_on_condition(store):
    first = store.crawls.get("a")
    assert store.crawls.create(replace(first, series="other")) == first
    store.crawls.update("a", only_if=Status.PAUSED, error="no")
    store.crawls.update("b", only_if=Status.RUNNING, status=Status.PAUSED)
    store.crawls.advance("a", Frontier(round=0, hosts=["won"]))
    store.crawls.advance("a", Frontier(round=0, hosts=["lost"]), status=Status.COMPLETE)
    assert store.crawls.all(Status.RUNNING) == [replace(first, frontier=Frontier(round=0, hosts=["won"]))]
    assert [crawl.id for crawl in store.crawls.all()] == ["a", "b"]


def test_adding_twice_does_nothing_and_crawls_never_mix(store):
    again = jobs(1)[0]._replace(place=1, again=True, cookies=(Cookie("site.test", "a=b"),), parent=0)
    store.jobs.add("a", jobs(2))
    store.jobs.commit([Result(lease, DONE, {}) for lease in store.jobs.claim("a", 0, "w", 1, 30)])
    store.jobs.add("a", [*jobs(3), again])
    store.jobs.add("b", jobs(1))
    assert [page.job for page in store.jobs.pages("a")] == sorted([*jobs(3), again])
    assert store.jobs.page("a", again.key).job == again and store.jobs.page("a", again.url).outcome == DONE
    store.crawls.delete("a")
    assert (list(store.jobs.pages("a")), store.jobs.tally("b")) == ([], {(0, False, "open"): 1})


def test_a_half_written_round_is_neither_known_nor_claimable(store):
    planned = jobs(2) + jobs(2, round=1, first=2)
    store.jobs.add("a", planned)
    urls = [job.url for job in planned]
    assert set(store.jobs.known("a", urls, 1, place_of(3))) == set(urls[:3])
    assert [lease.job for lease in store.jobs.claim("a", 0, "w", 9, 30)] == planned[:2]


def test_racing_claims_never_share_a_job(store, store_url):
    store.jobs.add("a", jobs(300))

    def work(name):
        own, places = open_store(store_url), []
        while own.jobs.backlog("a", 0).open:
            places += [lease.job.place for lease in own.jobs.claim("a", 0, name, 7, 30)]
        own.close()
        return places

    with ThreadPoolExecutor(4) as pool:
        claimed = [place for places in pool.map(work, "wxyz") for place in places]
    assert sorted(claimed) == [job.place for job in jobs(300)]


def test_only_the_current_token_commits_and_only_once(store):
    store.jobs.add("a", jobs(1))
    [stale] = store.jobs.claim("a", 0, "sleeper", 1, -1)
    store.jobs.reopen_expired("a")
    store.jobs.commit([Result(stale, DONE, {"v": b"stale"})])
    [current] = store.jobs.claim("a", 0, "other", 1, 30)
    store.jobs.renew("sleeper", -1)
    store.jobs.release("sleeper")
    store.jobs.commit([Result(stale, DONE, {"v": b"stale"})])
    assert (current.lost, store.jobs.backlog("a", 0)) == (1, Backlog(open=False, suspects=False, leased=True))
    for value in (b"current", b"twice"):
        store.jobs.commit([Result(current, DONE, {"v": value})])
    assert list(store.jobs.values("a", "v")) == [(0, b"current")] and not any(store.jobs.backlog("a", 0))


def test_renewing_keeps_a_lease_and_releasing_costs_nothing(store):
    for crawl in "ab":
        store.jobs.add(crawl, jobs(1))
        store.jobs.claim(crawl, 0, "w", 1, -1)
    store.jobs.renew("w", 30)
    store.jobs.reopen_expired("a")
    assert store.jobs.claim("a", 0, "x", 1, 30) == []
    store.jobs.release("w", "a")
    assert [lease.lost for crawl in "ab" for lease in store.jobs.claim(crawl, 0, "x", 1, 30)] == [0]


def test_a_job_that_lost_two_workers_is_claimed_only_as_a_suspect(store):
    store.jobs.add("a", jobs(1))
    for _ in range(2):
        store.jobs.claim("a", 0, "w", 1, -1)
        store.jobs.reopen_expired("a")
    assert store.jobs.claim("a", 0, "w", 1, 30) == [] and store.jobs.backlog("a", 0) == (False, True, False)
    assert [lease.lost for lease in store.jobs.claim("a", 0, "w", 1, 30, suspects=True)] == [2]


def test_pages_and_values_stream_in_crawl_order(store):
    store.jobs.add("a", jobs(2500))
    leases = store.jobs.claim("a", 0, "w", 2500, 30)
    moved = Outcome(State.REDIRECTED, 301, "http://site.test/é", cookies=(Cookie(".site.test", "a=b"),))
    results = [Result(each, DONE if each.job.slot else moved, {"$a.b": b"%d" % each.job.slot}) for each in leases]
    store.jobs.commit(results[::-1])
    assert [int(value) for _, value in store.jobs.values("a", "$a.b")] == list(range(2500))
    assert list(store.jobs.values("a", "$a.b", place_of(5), place_of(6))) == [(place_of(5), b"5")]
    seventh = next(store.jobs.pages("a", place_of(7)))
    found = store.jobs.committed("a", [seventh.job.url, "http://absent.test/"], ["$a.b", "absent"])
    assert found == {seventh.job.key: (seventh, {"$a.b": b"7"})}
    assert [page.outcome for page in store.jobs.pages("a", state=State.REDIRECTED)] == [moved]
    assert store.jobs.tally("a") == {(0, False, "fetched"): 2499, (0, False, "redirected"): 1}


def test_values_bodies_and_notes_of_any_size_are_stored_whole(store):
    store.jobs.add("a", jobs(1))
    store.jobs.commit([Result(store.jobs.claim("a", 0, "w", 1, 30)[0], DONE, {"big": HUGE, "small": b"s"})])
    store.cache.put("user", {b"k": CachedPage(200, [], True, HUGE)})
    store.notes.put("n", HUGE)
    stored = (
        next(store.jobs.values("a", "big"))[1],
        store.cache.get([b"k"], bodies=True)[b"k"].body,
        store.notes.get("n"),
    )
    assert [each == HUGE for each in stored] == [True] * 3
    store.notes.delete("n")
    assert store.notes.get("n") is None


def test_a_cached_page_stays_while_anyone_uses_it(store):
    page = CachedPage(200, [("ETag", "x")], True, b"body")
    store.cache.put("first", {b"shared": page, b"own": page, b"dropped": page})
    store.cache.use("second", [b"shared", b"dropped", b"absent"], revalidated=True)
    store.cache.drop([b"dropped"])
    store.cache.forget("first")
    found = store.cache.get([b"shared", b"own", b"dropped", b"absent"], bodies=False)
    assert list(found) == [b"shared"]
    assert found[b"shared"]._replace(age=0) in (page, page._replace(body=None))


def test_workers_are_live_for_as_long_as_they_said(store):
    live, silent = (
        Worker("live", "m", 1, "b", crawls=["a"], skipped={"b.1": "why"}),
        Worker("silent", "m", 2, "", crawls=[]),
    )
    store.workers.announce(live, 30)
    store.workers.announce(silent, -1)
    assert (store.workers.all(live=True), store.workers.all(live=False)) == ([live], [silent])
    store.workers.remove("silent")
    assert store.workers.all(live=False) == []


def test_the_salt_is_fixed(store, store_url):
    other = open_store(store_url)
    assert len(store.salt) == 16 and other.salt == store.salt
    other.close()


def test_a_host_record_is_swapped_only_from_its_current_version(store):
    assert [store.hosts.swap("h.test", None, {"n": n}) for n in (1, 2)] == [True, False]
    [(first, record)] = store.hosts.get(["h.test", "other.test"]).values()
    assert record == {"n": 1}
    assert [store.hosts.swap("h.test", first, new) for new in ({"n": 3}, {"n": 4}, None)] == [True, False, False]
    assert store.hosts.swap("h.test", store.hosts.get(["h.test"])["h.test"][0], None)
    assert store.hosts.get(["h.test"]) == {}
