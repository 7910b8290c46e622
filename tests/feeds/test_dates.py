import pytest

from spidey_project.feeds.dates import parse_date


@pytest.mark.parametrize("text", ["1 marraskuuta 2021", "1 Jan 2021 10:00 +0399", "1 Jan 2021 15:00 am"])
def test_a_doubtful_date_is_null(text):
    assert parse_date(text) is None


@pytest.mark.parametrize("month", ["Sep", "Sept.", "September", "сентября"])
def test_month_names(month):
    assert parse_date(f"1 {month} 2021 3:00 pm +0530") == "2021-09-01T09:30:00+00:00"
