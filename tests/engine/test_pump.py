"""A worker that is slower than a pause and a resume, played out step by step."""

import asyncio
from contextlib import closing

import pytest

from spidey_project import SpideyConfig
from spidey_project.base.errors import CrawlError
from spidey_project.crawls import control
from spidey_project.crawls.warnings import OUTAGE, CrawlWarning, noted_warnings
from spidey_project.engine.dispatcher import Dispatcher
from spidey_project.engine.membership import Membership
from spidey_project.engine.pump import Pump
from spidey_project.engine.workloads import Appetite, EveryCrawl
from spidey_project.plan.jobs import Outcome, Result, State, Status
from spidey_project.readers.capped.pool import Pool
from spidey_project.store import TEMPORARY_STORE, open_store

CONFIG = SpideyConfig(url="http://site.test/", crawl_id="c")
DOWN = CrawlWarning(OUTAGE, "it is down")
TROUBLES = {
    "outage": lambda pump, assignment: assignment.policy.pause(DOWN),
    "failure": lambda pump, assignment: pump.fail_crawl(assignment, CrawlError("it broke")),
    "none": lambda pump, assignment: None,
}
RESUMES = {
    "resume": lambda store: control.resume(store, "c", public_only=False),
    "submit": lambda store: control.submit_for_workers(store, CONFIG),
}


@pytest.mark.parametrize("trouble", TROUBLES.values(), ids=TROUBLES)
@pytest.mark.parametrize("resume", RESUMES.values(), ids=RESUMES)
def test_a_worker_that_missed_a_pause_begins_anew_and_does_not_undo_the_resume(trouble, resume):
    tries = []

    def release(assignment, leases):
        for lease in leases:
            tries.append(lease)
            if len(tries) == 1:
                trouble(pump, assignment)
                control.pause_for(store, crawl, DOWN)
                resume(store)
            else:
                pump.finish(assignment, Result(lease, Outcome(State.FETCHED, 200), {}))

    with closing(open_store(TEMPORARY_STORE)) as store:
        crawl = control.submit_for_workers(store, CONFIG)
        member = Membership(store, {})
        workload = EveryCrawl(member, Appetite({}, (), idle_exit=0, submitted_only=False))
        pump = Pump(Dispatcher(member), workload, release, print, 1, Pool(0))
        asyncio.run(pump.run())
        assert (store.crawls.get("c").status, noted_warnings(store, "c"), len(tries)) == (Status.COMPLETE, [], 2)
