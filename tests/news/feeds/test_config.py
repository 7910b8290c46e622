import pytest

from spidey_project.news.feeds.config_files import load_config

FEED = "parsers:\n  - url: http://127.0.0.1:9/rss\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"worker: 5\n{FEED}", ["'worker'", "'workers'"]),
        (f"{FEED}    lnag: ru\n", ["feed 1", "'lnag'"]),
        (f"{FEED}delay: often\n", ["delay", "often"]),
        (f"{FEED}delay: 1m\ndelay: 2m\n", ["line 4", "delay"]),
        (f"{FEED}  - {{url: [\n", ["line 4"]),
        (f"{FEED}sites: {{news.test: {{content: 'p['}}}}\n", ["news.test", "content"]),
        (f"{FEED}splitter: {{opt_chunk_size: 9, max_chunk_size: 5}}\n", ["opt_chunk_size"]),
        (f"{FEED}index: elastic://127.0.0.1\n", ["index"]),
        ("parsers:\n  - lang: ru\n", ["feed 1", "url"]),
        ("", ["parsers"]),
        ("parsers: &a [*a]\n", ["line 1"]),
        (f"{FEED}? [a]\n: b\n", ["line 3"]),
        pytest.param("parsers: " + "[" * 2000 + "]" * 2000, ["nest"], id="deep"),
        ('<?xml version="1.0"?>\n<opml>\n<outline text="a "b"" xmlUrl="http://127.0.0.1:9/"/></opml>', ["line 3"]),
        ("http://127.0.0.1:9/rss\nnonsense\n", ["line 2"]),
    ],
)
def test_a_mistake_is_named(spidey, tmp_path, text, words):
    (tmp_path / "feeds.yaml").write_text(text)
    spidey("feeds", "poll", "--once", "--config", "feeds.yaml").assert_one_line(2, *words)


@pytest.mark.parametrize(
    "text",
    [
        "# news\nhttp://a.test/?x&y\n\nb.test/rss\n",
        '<?xml version="1.0"?><opml><body><outline text="A & B"><outline xmlUrl="http://a.test/?x&amp;y"/>'
        '<outline xmlUrl="https://b.test/rss"/></outline></body></opml>',
        '<opml><outline text="&nbsp;" xmlurl="http://a.test/?x&y"/><outline XMLURL=" b.test/rss"/></opml>',
        "env: prod\nentry_chan_buffer: 9\nindex:\nparsers: [{url: 'http://a.test/?x&y', lang: no}, b.test/rss]\n",
    ],
)
def test_every_kind_of_file(tmp_path, text):
    (tmp_path / "feeds").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert [feed.url for feed in load_config(str(tmp_path / "feeds")).feeds] == [
        "http://a.test/?x&y",
        "https://b.test/rss",
    ]


def test_yaml_scalars_stay_text_and_merge_keys_work(tmp_path):
    (tmp_path / "feeds").write_text("parsers:\n  - &first {url: a.test, lang: no}\n  - {<<: *first, url: b.test}\n")
    feeds = load_config(str(tmp_path / "feeds")).feeds
    assert [(feed.url, feed.lang) for feed in feeds] == [("https://a.test/", "no"), ("https://b.test/", "no")]


def test_opml_entities_open_nothing(tmp_path):
    secret = tmp_path / "secret"
    secret.write_text('<outline xmlUrl="http://secret.test/"/>')
    dtd = f'<!DOCTYPE opml [<!ENTITY file SYSTEM "{secret.as_uri()}">]>'
    (tmp_path / "feeds").write_text(f'{dtd}<opml>&file;<outline xmlUrl="http://a.test/"/></opml>')
    assert [feed.url for feed in load_config(str(tmp_path / "feeds")).feeds] == ["http://a.test/"]


def test_opml_is_read_as_the_xml_that_it_is(tmp_path, caplog):
    text = """<?xml version="1.0" encoding="ISO-8859-1"?>
        <!-- An <opml> file -->
        <opml><head><title/></head><body>
        <outline text="Café" xmlUrl="feed://a.test/café"/><outline xmlUrl="feed:https://b.test/"/>
        <!-- <outline xmlUrl="http://commented.test/"/> -->
        <outline isComment="true" xmlUrl="http://c.test/"><outline xmlUrl="http://inside.test/"/></outline>
        <outline xmlUrl="javascript:void(0)"/></body></opml>"""
    (tmp_path / "feeds").write_bytes(text.encode("latin-1"))
    assert [feed.url for feed in load_config(str(tmp_path / "feeds")).feeds] == [
        "http://a.test/caf%C3%A9",
        "https://b.test/",
    ]
    assert "line 7" in caplog.text


@pytest.mark.parametrize(
    ("written", "seconds"), [("[6h, 1h]", (3600, 21600)), ("[]", ()), ("1h", (3600,)), ("1m, 2m", (60, 120))]
)
def test_recheck_is_a_default_for_listed_and_added_feeds(tmp_path, written, seconds):
    (tmp_path / "feeds").write_text(f"recheck: {written}\nparsers: [a.test, {{url: b.test, recheck: [5s]}}]")
    config = load_config(str(tmp_path / "feeds"))
    assert [feed.recheck for feed in (*config.feeds, config.feed("http://c.test/"))] == [seconds, (5,), seconds]
