import time

import pytest

from spidey_project.news.feeds.dates import parse_date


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


@pytest.mark.parametrize(
    ("text", "language", "moment"),
    [
        ("Tue, 03 Mar 2026 10:00:00 AEST", "", "03T00:00"),
        ("Tue, 03 Mar 2026 10:00:00 SGT", "", "03T02:00"),
        ("03 Mar 2026 10:30 ACDT", "", "03T00:00"),
        ("2026-03-03 10:00:00 +0000 UTC", "", "03T10:00"),
        ("2026-03-03 10:00:00.123456789 +0530 IST", "", "03T04:30"),
        ("2026-03-03 10:00:00 +0300 +03", "", "03T07:00"),
        ("Tue Mar 03 2026 10:00:00 GMT+0100 (Central European Standard Time)", "", "03T09:00"),
        ("3 Mar 2026 10:00 (MSK)", "", "03T07:00"),
        ("Tue Mar 3 10:00:00 UTC 2026", "", "03T10:00"),
        ("March 3rd, 2026", "", "03T00:00"),
        ("Sunday, March 1st, 2026 at 3:15 p.m. EST", "", "01T20:15"),
        ("22nd of March 2026", "", "22T00:00"),
        ("3 Mar 2026 15:15 pm", "", "03T15:15"),
        ("3 Mar 2026 12:15 pm", "", "03T12:15"),
        ("Tue, 03 Mar 2026 23:59:60 GMT", "", "03T23:59:59"),
        ("2026年3月4日 10:00", "", "04T10:00"),
        ("4. 3. 2026", "cs", "04T00:00"),
        ("mar, 03 mar 2026 10:00:00 +0100", "it", "03T09:00"),
        ("martes, 3 de marzo de 2026 10:00", "es", "03T10:00"),
        ("terça-feira, 3 de março de 2026", "pt", "03T00:00"),
        ("mardi 3 mars 2026 à 10:00", "fr", "03T10:00"),
        ("1er mars 2026", "fr", "01T00:00"),
        ("Di, 3. März 2026 10:00 Uhr MEZ", "de", "03T09:00"),
        ("3 марта 2026 г. в 10:00", "ru", "03T10:00"),
        ("3 березня 2026 10:00 +0200", "uk", "03T08:00"),
        ("wt., 03 marca 2026 10:00:00 +0100", "pl", "03T09:00"),
        ("3. maaliskuuta 2026", "fi", "03T00:00"),
        ("3 maart 2026", "nl", "03T00:00"),
        ("3. mars 2026", "no", "03T00:00"),
        ("Sal, 03 Mart 2026 10:00:00 +0300", "tr", "03T07:00"),
        ("2026. március 4.", "hu", "04T00:00"),
        ("3 Μαρτίου 2026", "el", "03T00:00"),
        ("3 मार्च 2026", "hi", "03T00:00"),
        ("3 مارس 2026", "ar", "03T00:00"),
        ("3 March 2026", "xx", "03T00:00"),
    ],
)
def test_zones_ordinals_and_the_feeds_own_language(text, language, moment):
    assert parse_date(text, language) == f"2026-03-{moment}:00"[:19] + "+00:00"


def test_the_language_decides_between_two_meanings_of_a_month():
    assert parse_date("3 listopada 2026", "pl") == "2026-11-03T00:00:00+00:00"
    assert parse_date("3 listopada 2026", "hr") == "2026-10-03T00:00:00+00:00"
    assert parse_date("3 listopada 2026") is None


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("3 Mar 2026 10:00 (IST)", ""),
        ("3 Mar 2026 10:00 AST", ""),
        ("3 Tuesday 2026", "en"),
        ("3 godziny 2026", "pl"),
        ("31 lutego 2026", "pl"),
        ("03/04/2026", "de"),
        ("3 มีนาคม 2569", "th"),
    ],
)
def test_a_language_makes_no_doubtful_date_certain(text, language):
    assert parse_date(text, language) is None
