"""The job queue in SQLite."""

import json
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from spidey_project.plan.jobs import Cookie, Job, Lease, Outcome, Page, Result, State
from spidey_project.store.base import END, SUSPECT, Backlog, Committed
from spidey_project.store.sqlite.database import Database, Row
from spidey_project.store.sqlite.records import from_json

_JOB = ", ".join(Job._fields)
_OF_CRAWL = "crawl = (SELECT n FROM crawls WHERE id = ?)"
# Naming the partial indexes keeps these queries independent of the size of the crawl.
_OPEN = f"jobs INDEXED BY jobs_open WHERE state = 'open' AND {_OF_CRAWL} AND round = ? AND (lost >= {SUSPECT}) = ?"
_LEASED = "jobs INDEXED BY jobs_leased"
_REOPEN = f"UPDATE {_LEASED} SET state = 'open', worker = NULL, lease_end = NULL"


class SqliteJobs:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _number(self, crawl_id: str) -> int | None:
        rows = self._db.run("SELECT n FROM crawls WHERE id = ?", crawl_id)
        return rows[0][0] if rows else None

    def add(self, crawl_id: str, jobs: Sequence[Job]) -> None:
        with self._db.transaction():
            if crawl := self._number(crawl_id):
                now = int(time.time())
                rows = [
                    (crawl, now, *job[:-2], json.dumps(job.cookies) if job.cookies else None, job.request)
                    for job in jobs
                ]
                self._db.run_rows(f"INSERT OR IGNORE INTO jobs (crawl, created, {_JOB}) VALUES {{rows}}", rows)

    def known(self, crawl_id: str, urls: Sequence[str], round: int, place: int) -> Collection[str]:
        sql = f"""SELECT url FROM jobs INDEXED BY jobs_by_key
                  WHERE {_OF_CRAWL} AND (round, place) < (?, ?) AND url IN ({{rows}})"""
        return {url for (url,) in self._db.run_rows(sql, [(url,) for url in urls], crawl_id, round, place)}

    def claim(
        self,
        crawl_id: str,
        round: int,
        worker: str,
        limit: int,
        seconds: float,
        *,
        suspects: bool = False,
        but: Sequence[str] = (),
    ) -> list[Lease]:
        others = " AND instr(url, ?) != 1" * len(but)
        with self._db.transaction():
            # As one row: see Database.run_rows.
            [(found,)] = self._db.run(
                f"""SELECT json_group_array(json_array(token + 1, lost, {_JOB}))
                    FROM (SELECT * FROM {_OPEN} {others} ORDER BY turn LIMIT ?)""",
                *(crawl_id, round, suspects, *but, limit),
            )
            leases = [Lease(crawl_id, _job(job), token, lost) for token, lost, *job in from_json(found)]
            self._db.run_rows(
                f"""UPDATE jobs SET state = 'leased', token = token + 1, worker = ?, lease_end = ?
                    WHERE {_OF_CRAWL} AND place IN ({{rows}})""",
                [(lease.job.place,) for lease in leases],
                *(worker, time.time() + seconds, crawl_id),
            )
        return leases

    def commit(self, results: Sequence[Result]) -> None:
        with self._db.transaction():
            for crawl_id in {result.lease.crawl_id for result in results}:
                crawl = self._number(crawl_id)
                [(leased,)] = self._db.run(
                    f"""SELECT json_group_array(json_array(place, token)) FROM {_LEASED}
                        WHERE state = 'leased' AND crawl = ?""",
                    crawl,
                )
                tokens = dict(from_json(leased))
                current = [
                    (lease.job.place, outcome, values)
                    for lease, outcome, values in results
                    if lease.crawl_id == crawl_id and tokens.get(lease.job.place) == lease.token
                ]
                self._db.run_rows(
                    """UPDATE jobs SET state = done.column2, outcome = done.column3, worker = NULL, lease_end = NULL
                       FROM (VALUES {rows}) AS done WHERE crawl = done.column4 AND place = done.column1""",
                    [(place, outcome.state, json.dumps(outcome[1:]), crawl) for place, outcome, _ in current],
                )
                self._db.run_rows(
                    "INSERT INTO page_values VALUES {rows}",
                    [(crawl, name, place, data) for place, _, values in current for name, data in values.items()],
                )

    def renew(self, worker: str, seconds: float) -> None:
        sql = f"UPDATE {_LEASED} SET lease_end = ? WHERE state = 'leased' AND worker = ?"
        self._db.run(sql, time.time() + seconds, worker)

    def release(self, worker: str, crawl_id: str | None = None) -> None:
        sql = f"{_REOPEN} WHERE state = 'leased' AND worker = ? AND (? OR {_OF_CRAWL})"
        self._db.run(sql, worker, crawl_id is None, crawl_id)

    def reopen_expired(self, crawl_id: str) -> None:
        sql = f"{_REOPEN}, lost = lost + 1 WHERE state = 'leased' AND {_OF_CRAWL} AND lease_end < ?"
        self._db.run(sql, crawl_id, time.time())

    def reopen_failed(self, crawl_id: str, round: int) -> None:
        failed = f"state = 'failed' AND {_OF_CRAWL}"
        with self._db.transaction():
            sql = f"DELETE FROM page_values WHERE {_OF_CRAWL} AND place IN (SELECT place FROM jobs WHERE {failed})"
            self._db.run(sql, crawl_id, crawl_id)
            self._db.run(
                f"UPDATE jobs SET state = 'open', round = ?, lost = 0, outcome = NULL WHERE {failed}", round, crawl_id
            )

    def erase(self, crawl_id: str, names: Sequence[str]) -> None:
        with self._db.erasing():
            for name in names:
                self._db.run(f"DELETE FROM page_values WHERE {_OF_CRAWL} AND name = ?", crawl_id, name)
            sql = f"UPDATE jobs SET request = NULL WHERE {_OF_CRAWL} AND request IS NOT NULL AND state != 'failed'"
            self._db.run(sql, crawl_id)

    def backlog(self, crawl_id: str, round: int) -> Backlog:
        [row] = self._db.run(
            f"""SELECT EXISTS (SELECT 1 FROM {_OPEN}), EXISTS (SELECT 1 FROM {_OPEN}),
                       EXISTS (SELECT 1 FROM {_LEASED} WHERE state = 'leased' AND {_OF_CRAWL} AND round = ?)""",
            *(crawl_id, round, False, crawl_id, round, True, crawl_id, round),
        )
        return Backlog(*map(bool, row))

    def pages(self, crawl_id: str, start: int = 0, end: int = END, state: State | None = None) -> Iterator[Page]:
        sql = f"""SELECT {_JOB}, state, outcome FROM jobs
                  WHERE place > ? AND place < ? AND {_OF_CRAWL} AND state = coalesce(?, state) ORDER BY place"""
        return map(_page, self._db.stream(sql, start - 1, end, crawl_id, state))

    def page(self, crawl_id: str, key: str) -> Page | None:
        url = key.removeprefix("again ")
        sql = f"SELECT {_JOB}, state, outcome FROM jobs WHERE {_OF_CRAWL} AND url = ? AND again = ?"
        return next(map(_page, self._db.run(sql, crawl_id, url, url != key)), None)

    def values(self, crawl_id: str, name: str, start: int = 0, end: int = END) -> Iterator[tuple[int, bytes]]:
        sql = f"""SELECT place, data FROM page_values
                  WHERE place > ? AND place < ? AND {_OF_CRAWL} AND name = ? ORDER BY place"""
        return self._db.stream(sql, start - 1, end, crawl_id, name)

    def committed(self, crawl_id: str, urls: Sequence[str], names: Sequence[str]) -> Mapping[str, Committed]:
        # One statement, so that a prune can't come between a page and its values.
        value = "(SELECT data FROM page_values AS v WHERE v.crawl = jobs.crawl AND name = ? AND v.place = jobs.place)"
        sql = f"""SELECT {", ".join([*[value] * len(names), _JOB])}, state, outcome FROM jobs INDEXED BY jobs_by_key
                  WHERE {_OF_CRAWL} AND outcome IS NOT NULL AND url IN ({{rows}})"""
        found = {}
        for row in self._db.run_rows(sql, [(url,) for url in urls], *names, crawl_id):
            page = _page(row[len(names) :])
            values = {name: data for name, data in zip(names, row, strict=False) if data is not None}
            found[page.job.key] = Committed(page, values)
        return found

    def tally(self, crawl_id: str) -> Mapping[tuple[int, bool, str], int]:
        sql = f"SELECT depth, external, state, count(*) FROM jobs WHERE {_OF_CRAWL} GROUP BY 1, 2, 3"
        return {(depth, bool(external), state): n for depth, external, state, n in self._db.run(sql, crawl_id)}


def _job(row: Sequence[Any]) -> Job:
    place, url, depth, round, turn, parent, external, again, cookies, request = row
    jar = tuple(Cookie(*each) for each in from_json(cookies)) if cookies else ()
    return Job(place, url, depth, round, turn, parent, bool(external), bool(again), jar, request)


def _page(row: Row) -> Page:
    outcome = Outcome.from_stored(row[-2], from_json(row[-1])) if row[-1] else Outcome()
    return Page(_job(row[:-2]), outcome)
