from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project.base.errors import UsageError
from spidey_project.watching.schedule import HOUR, Schedule

# A Friday, two days before the clocks go forward in Europe.
NOW = datetime(2026, 3, 27, 10, 20, tzinfo=ZoneInfo("Europe/Berlin")).timestamp()


@pytest.mark.parametrize(
    ("every", "at", "words", "times"),
    [
        ("1d", "3am", "every day at 03:00", ["03-28 03:00 CET", "03-29 03:00 CEST", "03-30 03:00 CEST"]),
        ("Daily", "2.30", "every day at 02:30", ["03-28 02:30 CET", "03-29 03:30 CEST", "03-30 02:30 CEST"]),
        ("2 days", "09:00:00", "every 2 days at 09:00", ["03-28 09:00 CET", "03-30 09:00 CEST"]),
        ("6h", "03:00", "every 6 hours from 03:00", ["03-27 15:00 CET", "03-27 21:00 CET"]),
        ("5h", "10:00", "every 5 hours from 10:00", ["03-27 15:00 CET", "03-27 20:00 CET"]),
        ("7d", "Mon, 12:15 PM", "every week on Monday at 12:15", ["03-30 12:15 CEST", "04-06 12:15 CEST"]),
        ("1w", None, "every week on Friday at 10:20", ["04-03 10:20 CEST"]),
    ],
)
def test_times_follow_the_clock_of_the_zone(every, at, words, times):
    schedule, moment = Schedule.parse(every, at, "europe/berlin", NOW), NOW
    assert schedule.in_words == f"{words} (Europe/Berlin)"
    assert [schedule.local(moment := schedule.after(moment))[5:] for _ in times] == times


@given(
    st.sampled_from(["1s", "30m", "1h", "90m", "5h", "1d", "1w"]),
    st.sampled_from(["UTC", "Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Antarctica/Troll"]),
    st.sampled_from([1_774_746_000, 1_792_890_000, 1_775_358_000]),
    st.integers(-4 * HOUR, 4 * HOUR),
)
def test_no_time_is_skipped_or_comes_twice_when_the_clocks_change(every, zone, change, offset):
    schedule, moment = Schedule.parse(every, "02:30", zone, NOW), change + offset
    due = schedule.after(moment)
    assert 0 < due - moment <= schedule.every + (2 * HOUR if schedule.every > HOUR else 0)
    assert schedule.after(due - 0.5) == due < schedule.after(due)


@pytest.mark.parametrize(
    ("every", "at", "zone", "message"),
    [
        ("24", None, "UTC", "every: expected"),
        ("1M", None, "UTC", "every: expected"),
        ("0h", None, "UTC", "every: expected"),
        ("9999d", None, "UTC", "up to a year"),
        ("1d", "25:00", "UTC", "at: expected"),
        ("1w", "someday 03:00", "UTC", "at: expected"),
        ("1d", "mon 03:00", "UTC", "whole weeks"),
        ("1d", None, "Europe/Berln", "did you mean 'Europe/Berlin'"),
        ("1d", None, "UTC+2", "expected a place"),
        ("1d", None, "../../etc/passwd", "unknown time zone"),
    ],
)
def test_a_wrong_schedule_is_named(every, at, zone, message):
    with pytest.raises(UsageError, match=message):
        Schedule.parse(every, at, zone, NOW)
