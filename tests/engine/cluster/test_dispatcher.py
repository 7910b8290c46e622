"""Races between workers, played out step by step."""

import pytest

from spidey_project import Monoid, SpideyConfig
from spidey_project.crawls.control import submit_for_workers
from spidey_project.crawls.runs import Run
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.membership import Membership
from spidey_project.engine.window import Room
from spidey_project.plan.jobs import Outcome, Result, State
from spidey_project.store import TEMPORARY_STORE, open_store
from spidey_project.store.packing import pack
from tests.own_processors import Paths


@pytest.fixture
def dispatcher():
    store = open_store(TEMPORARY_STORE)
    yield Dispatcher(Membership(store, {}))
    store.close()


def new_run(store, name, pages):
    config = SpideyConfig(url=[f"http://site.test/{number}" for number in range(pages)], crawl_id=name)
    return Run(store, submit_for_workers(store, config), config, {})


def claim(dispatcher, *runs):
    names = [run.crawl.id for run in runs]
    return dispatcher.claim(runs, dict.fromkeys(names, 0), dict.fromkeys(names, Room(1)))


def test_a_suspect_gets_its_turn_beside_a_busy_older_crawl(dispatcher):
    store = dispatcher.store
    busy, waiting = new_run(store, "busy", 9), new_run(store, "waiting", 1)
    claim(dispatcher, waiting)
    for _ in range(2):
        store.jobs.renew(dispatcher.member.worker.id, -1)
        store.jobs.reopen_expired("waiting")
        store.jobs.claim("waiting", 0, dispatcher.member.worker.id, 1, 30)
    turns = [[lease.crawl_id for lease in claim(dispatcher, busy, waiting)] for _ in range(2)]
    assert turns == [["busy"], ["waiting"]]


def test_a_crawl_that_finishes_during_its_fold_is_folded_again(dispatcher):
    run = new_run(dispatcher.store, "c", 1)
    last = claim(dispatcher, run)

    def fold_while_a_worker_finishes(values):
        folded = [path for value in values for path in value]
        dispatcher.commit([Result(lease, Outcome(State.FETCHED, 200), {"paths": pack(["/0"])}) for lease in last])
        claim(dispatcher, run)
        return folded

    run.processors = {"paths": Paths()}
    run.processors["paths"].monoid = Monoid(list, list.__add__, bulk=fold_while_a_worker_finishes)
    results = run.fold()
    assert (results.crawl.complete, results.by_name) == (True, {"paths": ["/0"]})


def test_a_helper_leaves_a_finished_round_to_the_process_that_it_helps(dispatcher):
    helper = Dispatcher(Membership(dispatcher.store, {}), closes_rounds=False)
    run = new_run(dispatcher.store, "c", 2)
    leases = claim(dispatcher, run) + claim(helper, run)
    helper.commit([Result(lease, Outcome(State.FETCHED, 200), {}) for lease in leases])
    assert len(leases) == 2
    assert claim(helper, run) == []
    assert not run.view().crawl.complete
    assert claim(dispatcher, run) == []
    assert run.view().crawl.complete
