import math

import pytest

from spidey_project import SpideyConfig, UsageError
from spidey_project.base.net.backoff import retry_after
from spidey_project.options.inputs import build_config, given_options


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("max_depth", "INF", math.inf),
        ("fold_case", "Yes", True),
        ("obey_robots", "OFF", False),
        ("time_limit", "1h30m", 5400),
        ("delay", "0.25", 0.25),
        ("max_size", "2 MB", 2_000_000),
        ("keep", "all", math.inf),
        ("url", "a.test\n b.test a.test", ("https://a.test/", "https://b.test/")),
        ("include", "a{1,2} b", ("a{1,2} b",)),
        ("allowed_domain", "Bücher.test,*.b.test", ("xn--bcher-kva.test", "b.test")),
    ],
)
def test_text_and_python_values_are_the_same_option(name, text, value):
    config = SpideyConfig(**{name: text})
    assert getattr(config, name) == value
    assert config == SpideyConfig(**{name: value})


@pytest.mark.parametrize(
    "options",
    [{"max_depth": -1}, {"max_depth": True}, {"delay": "nan"}, {"timeout": 0}, {"include": "("}, {"url": "ftp://a"},
     {"crawl_id": "../x"}, {"concurrency": 1.5}, {"formats": "pdf"}, {"time_limit": "1 2"}],
)  # fmt: skip
def test_a_bad_value_names_its_option(options):
    with pytest.raises(UsageError, match=f"^{next(iter(options))}: "):
        SpideyConfig(**options)


def test_header_values_are_in_no_message_repr_or_stored_option():
    config = SpideyConfig(header={"Authorization": "Bearer secret"}, cache="mongodb://u:secret@db.test/x")
    assert "Bearer" not in repr(config) and "secret" not in str(config.to_stored())
    with pytest.raises(UsageError) as error:
        SpideyConfig(header="Bearer secret")
    assert "secret" not in str(error.value)


def test_flags_win_over_the_file_and_the_file_over_settings(tmp_path):
    (tmp_path / "c.toml").write_text('url = ["a.test"]\nmax-depth = 2\ndelay = 3\n')
    settings = {"DEPTH_LIMIT": "9", "DOWNLOAD_TIMEOUT": 7}
    config = build_config(given_options({"config": str(tmp_path / "c.toml"), "delay": "1"}, settings))
    assert (config.max_depth, config.delay, config.timeout) == (2, 1, 7)
    assert [SpideyConfig(**given_options({}, {"DEPTH_LIMIT": n})).max_depth for n in ("0", 3)] == [5, 3]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_targets_as_editors_save_them(tmp_path, encoding):
    (tmp_path / "t").write_bytes('# sites\r\n\r\n a.test/é#x  # first\r\n"b.test",\r\n'.encode(encoding))
    assert build_config({"targets": tmp_path / "t"}).url == ("https://a.test/%C3%A9", "https://b.test/")


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("2", 2), ("9999", 120), ("Thu, 01 Jan 1970 00:01:00 GMT", 50), ("soon", None), ("-1", None)],
)
def test_retry_after(header, seconds):
    assert retry_after(header, now=10) == seconds


@pytest.mark.parametrize("stray", ["Title", "2024", "1.5"])
def test_a_stray_word_in_targets_is_no_host(tmp_path, stray):
    (tmp_path / "t").write_text(f"a.test/x,,\nlocalhost:8\t{stray}\n")
    with pytest.raises(UsageError, match=f"line 2: '{stray}'"):
        build_config({"targets": tmp_path / "t"})


def test_a_password_in_a_start_url_becomes_a_header():
    config = build_config({"url": "http://me:p%40ss@a.test/x@y"})
    assert (config.url, config.header) == (("http://a.test/x@y",), ("Authorization: Basic bWU6cEBzcw==",))


@pytest.mark.parametrize("url", ["https://me:hun#ter2@site.test", "ftp://me:hunter2@site.test", "me:hunter2@site.test"])
def test_a_bad_start_url_is_quoted_without_its_password(url):
    with pytest.raises(UsageError, match=r"me:\*\*\*@site.test"):
        SpideyConfig(url=url)


@pytest.mark.parametrize(
    ("typed", "urls"),
    [
        ("http://a.test/my docs/a  b.html", ["http://a.test/my%20docs/a%20%20b.html"]),
        ("a.test/my file.pdf b.test", ["https://a.test/my%20file.pdf", "https://b.test/"]),
        ("a.test/docs b.test/docs http://c.test", ["https://a.test/docs", "https://b.test/docs", "http://c.test/"]),
        (
            "a.test/docs/ my notes.md a.test?at=10 10:30",
            ["https://a.test/docs/%20my%20notes.md", "https://a.test/?at=10%2010:30"],
        ),
        ("http://a.test/ wiki", ["http://a.test/", "https://wiki/"]),
        ("http://a.test/x\nwiki", ["http://a.test/x", "https://wiki/"]),
    ],
)
def test_a_space_divides_start_urls_but_not_a_path(typed, urls):
    assert list(SpideyConfig(url=typed).url) == urls


@pytest.mark.parametrize("between", [", ", ",", ";", " "])
def test_a_comma_divides_start_urls_but_for_one_in_a_query(between):
    urls = ("http://a.test/x", "http://b.test/?u=1,http://c.test/")
    assert SpideyConfig(url=between.join(urls)).url == urls
