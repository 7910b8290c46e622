"""The planner over a site that is a function, with no store and no server."""

import hashlib

from spidey_project import SpideyConfig
from spidey_project.base.net.urls import resolve
from spidey_project.plan.jobs import LINKS, Frontier, Outcome, Page, Stage, State
from spidey_project.plan.levels import plan_round
from spidey_project.plan.rounds import Hindsight
from spidey_project.readers.documents import Part
from spidey_project.readers.registry import read_document

SITE = "http://site.test"


class Plan:
    """The ledger of one crawl. `site` gives a path's HTML, its links as a list, or its Outcome."""

    def __init__(self, site, start="/", **options):
        self.site = site
        self.config = SpideyConfig(**{"url": SITE + start, "max_depth": "inf"} | options)
        self.frontier = Frontier(hosts=["site.test"])
        self.by_place = {}
        self.by_key = {}
        self.found = {}
        self.open = []
        self.omissions = {}
        self.hindsight = Hindsight()

    def pages(self, start, end, state=None):
        slots = range(start >> 12, (end - 1 >> 12) + 1)
        pages = sorted(page for slot in slots for page in self.by_place.get(slot, {}).values())
        return (page for page in pages if start <= page.job.place < end and state in (None, page.outcome.state))

    def lines(self, name, start, end):
        found = self.found if name == LINKS else {}
        return ((job.place, found[job.place]) for job, _ in self.pages(start, end) if found.get(job.place))

    def known(self, urls, round, place):
        jobs = filter(None, map(self.by_key.get, urls))
        return {job.url for job in jobs if (job.round, job.place) < (round, place)}

    def add(self, jobs):
        for job in jobs:
            if job.key not in self.by_key:
                self.by_key[job.key] = job
                self._put(job, Outcome())
                self.open.append(job)

    def leave_out(self, number, omissions):
        self.omissions[number] = list(omissions)

    def step(self):
        """Fetch the open round and close it."""
        while self.open:
            self._fetch(self.open.pop())
        self.frontier = plan_round(self.config, self.frontier, self, hindsight=self.hindsight)

    def finish(self, most=30_000):
        while self.frontier.stage is not Stage.DONE:
            self.step()
            assert len(self.by_key) <= most
        return self

    @property
    def jobs(self):
        return sorted(self.by_key.values())

    @property
    def paths(self):
        return [job.url.removeprefix(SITE) for job in self.jobs]

    def _put(self, job, outcome):
        self.by_place.setdefault(job.slot, {})[job.place] = Page(job, outcome)

    def _fetch(self, job):
        answer = self.site(job.url.removeprefix(SITE)) or []
        if isinstance(answer, str):
            document = read_document(
                answer.encode(), job.url, "text/html; charset=utf-8", Part.LINKS | Part.TEXT_DIGEST | Part.GIST
            )
            self.found[job.place] = list(document.links)
            text = document.text_digest
            answer = Outcome(State.FETCHED, 200, digest=text, text_digest=text, gist=document.gist)
        elif isinstance(answer, list):
            self.found[job.place] = [] if job.external else list(dict.fromkeys(resolve(job.url, to) for to in answer))
            answer = Outcome(State.FETCHED, 200, digest=hashlib.sha256(repr(answer).encode()).hexdigest())
        self._put(job, answer)
