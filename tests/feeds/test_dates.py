import time

import pytest

from spidey_project.feeds.dates import parse_date


@pytest.mark.parametrize("text", ["1 marraskuuta 2021", "1 Jan 2021 10:00 +0399", "1 Jan 2021 15:00 am"])
def test_a_doubtful_date_is_null(text):
    assert parse_date(text) is None


@pytest.mark.parametrize("month", ["Sep", "Sept.", "September", "сентября"])
def test_month_names(month):
    assert parse_date(f"1 {month} 2021 3:00 pm +0530") == "2021-09-01T09:30:00+00:00"


@pytest.mark.parametrize(
    "text",
    ["2021-13-04", "2021/13/4", "4.13.2021", "32 Mar 21", "21-03-04", "17 Mar 2021 08:15 IST", "4 days 2021", "today"],
)
def test_what_a_date_library_would_guess_at_is_null(text):
    assert parse_date(text) is None


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("01.02.2021", "2021-02-01T00:00:00"),
        ("2021/2/1", "2021-02-01T00:00:00"),
        ("1 Mar 21 08:15:00,5 +3", "2021-03-01T05:15:00"),
        ("Пн, 1 Mar 2021 08:15 МСК", "2021-03-01T05:15:00"),
        ("Mon, 01 Mar 2021 08:15:00 -0000", "2021-03-01T08:15:00"),
        ("Mon, 01 Mar 2021 08:15:00 +03", "2021-03-01T05:15:00"),
        ("1 July 2021 08:15", "2021-07-01T08:15:00"),
    ],
)
def test_a_date_does_not_depend_on_the_machines_zone(text, moment):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "Europe/London")
        time.tzset()
        found = parse_date(text)
    time.tzset()
    assert found == f"{moment}+00:00"
