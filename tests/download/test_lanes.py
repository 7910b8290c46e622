from hypothesis import given
from hypothesis import strategies as st

from spidey_project.download.lanes import Demand, share

WORKERS = "abcd"


@given(
    limit=st.integers(1, 9),
    delay=st.sampled_from([0, 1]),
    steps=st.lists(st.tuples(st.sampled_from(WORKERS), st.booleans(), st.floats(0, 1)), max_size=40),
)
def test_workers_never_hold_more_than_the_limit_together(limit, delay, steps):
    record, now, lanes, busy = None, 0, dict.fromkeys(WORKERS, 0), dict.fromkeys(WORKERS, 0)
    for worker, wants, part in steps:
        now += part
        # Requests that began under an older, larger grant may still be in flight.
        busy[worker] = round(max(lanes[worker], busy[worker]) * part)
        holds = max(lanes[worker] * wants, busy[worker])
        record, grant = share(record, worker, Demand(wants, holds, limit, delay), WORKERS, now)
        lanes[worker] = grant.lanes
        usable = [max(lanes[each], busy[each]) for each in WORKERS]
        assert sum(usable) <= limit and (not delay or sum(map(bool, usable)) <= 1)


def test_lanes_are_shared_evenly_and_a_dead_workers_are_free():
    record, lanes = None, dict.fromkeys(WORKERS, 0)
    for worker in WORKERS * 3:
        record, grant = share(record, worker, Demand(True, lanes[worker], 8, 0), WORKERS, 0)
        lanes[worker] = grant.lanes
    assert set(lanes.values()) == {2}
    assert share(record, "a", Demand(True, 2, 8, 0), "a", 0)[1].lanes == 8
