import sys

import pytest

from spidey_project.reports.console import RED, paint, print_table


def test_a_table_keeps_a_sites_text_whole_and_plain(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    monkeypatch.setenv("TERM", "dumb")
    monkeypatch.setenv("FORCE_COLOR", "1")
    long = "word " * 999 + "end"
    print_table(("NAME", "PAGES", "NOTE"), [("[red]:smile:", 1000, long), ("東京\x1b", 2, "")])
    assert capsys.readouterr().out.splitlines() == [
        "NAME          PAGES  NOTE",
        f"[red]:smile:  1,000  {long}",
        "東京\ufffd         2",
    ]


@pytest.mark.parametrize(
    ("is_terminal", "environment", "shown"),
    [
        (True, {}, "\x1b[31m[b]\x1b[0m"),
        (True, {"NO_COLOR": "1"}, "plain"),
        (True, {"TERM": "dumb"}, "plain"),
        (False, {}, "plain"),
    ],
)
def test_colour_is_for_terminals_that_want_it(monkeypatch, is_terminal, environment, shown):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    for name, value in ({"TERM": "xterm", "NO_COLOR": ""} | environment).items():
        monkeypatch.setenv(name, value)
    assert paint("[b]", RED, plain="plain") == shown
