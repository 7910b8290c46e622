import pytest

from tests.support import outside_data

FILES = ("--targets", "targets", "--index", "index", "--pages", "pages")


@pytest.fixture
def replay(spidey, tmp_path, names):
    """Replays `documents`, from the first of them. `index` is added to the end of theirs."""

    def run(documents, *options, index="", targets=None):
        lines, pages = [], b""
        for url, text in documents.items():
            lines.append(f"{url}\t{len(pages):#x}  {len(text.encode())}\r\n")
            pages += text.encode()
        (tmp_path / "pages").write_bytes(pages)
        (tmp_path / "index").write_text("".join(lines) + index)
        (tmp_path / "targets").write_text(targets or next(iter(documents)))
        return spidey("replay", *FILES, "--allowed-domain", "a.test", *options)

    return run


def states(run):
    return dict(line.split(" -> ") for line in run.out.split("\n")[:-1])


@pytest.mark.parametrize("name", ["exact_domain", "nested"])
def test_the_example_archives(spidey, names, name):
    folder = outside_data("archive") / name
    files = ("--targets", folder / "target", "--index", folder / "index", "--pages", folder / "pages")
    run = spidey("replay", *files, "--allowed-domain", "taller-de-programacion.github.io")
    assert (run.code, run.out) == (0, (folder / "expected").read_text())


def test_cycles_end_and_depth_has_no_limit(replay):
    ring = {f"http://a.test/{n}": f"http://a.test/{n} http://a.test/{(n + 1) % 12}" for n in range(12)}
    run = replay(ring)
    assert (run.code, run.out) == (0, "".join(f"{url} -> explored\n" for url in sorted(ring)))


def test_only_the_domain_and_its_subdomains_are_followed(replay):
    followed = ["http://a.test:81/", "http://www.a.test/", "https://a.test"]
    alike = ["http://nota.test/", "http://a.test.b.test/", "http://b.test/a.test", "http://a.test@b.test/"]
    run = replay({"http://b.test/": " ".join(followed + alike)})
    assert states(run) == {"http://b.test/": "explored", **dict.fromkeys(followed, "dead")}


def test_a_url_is_its_exact_string_and_output_is_in_byte_order(replay):
    links = [f"http://a.test{rest}" for rest in ("/é", "/", "/#x", "/Z", "/a/../b", "/%7e", "/?", ":x/[", '/"<')]
    run = replay({"http://a.test": "\n".join(links), "http://a.test/a\xa0b": ""})
    assert list(states(run)) == sorted(["http://a.test", *links], key=str.encode)
    assert [url for url, state in states(run).items() if state != "dead"] == ["http://a.test"]


def test_a_link_is_a_whole_token_of_its_own_document(replay):
    text = '<a href="http://a.test/quoted"> xhttp://a.test/glued\thttp://a.test/last'
    run = replay({"http://a.test/": text, "http://a.test/next": "-more http://a.test/unseen"})
    assert states(run) == {"http://a.test/": "explored", "http://a.test/last": "dead"}


def test_a_link_may_lie_across_two_reads(replay):
    text = " " * (2**20 - 10) + "http://a.test/across " + "x" * (2**20 - 11) + "http://a.test/glued"
    assert states(replay({"http://a.test/": text})) == {"http://a.test/": "explored", "http://a.test/across": "dead"}


def test_the_network_is_never_touched(replay, serve):
    site = serve({"/": "live"})
    assert states(replay({"http://a.test/": ""}, targets=site.url())) == {site.url(): "dead"}
    assert site.hits == []


def test_what_the_time_limit_cuts_off_is_ready(replay):
    chain = {f"http://a.test/{n:06}": f"http://a.test/{n + 1:06}" for n in range(30_000)}
    run = replay(chain, "--time-limit", 0.5)
    *reached, last = states(run).values()
    assert (run.code, last) == (4, "ready")
    assert set(reached) <= {"explored"}


def test_processors_run_over_the_archive(replay, tmp_path):
    run = replay({"http://a.test/": "silk silk"}, "--processors", "word-counter", "--output-dir", "out")
    run.folder = tmp_path / "out"
    assert (run.out, run.report["results"]) == ("http://a.test/ -> explored\n", {"word-counter": {"silk": 2}})


@pytest.mark.parametrize(
    "rest", ["0", "0 1 2", "0xZ 1", "-1 1", "1.0 1", "0 5", "0x4 0x1", pytest.param("0 " + "9" * 5000, id="huge")]
)
def test_a_bad_index_line_is_named(replay, rest):
    replay({"http://a.test/": "four"}, index=f"\nhttp://a.test/bad {rest}\n").assert_one_line(2, "index, line 3")


def test_replayed_pages_can_be_searched(replay, spidey):
    assert replay({"http://a.test/": "<title>Silk</title>A spider spins."}, "--processors", "search-index").code == 0
    assert "http://a.test/" in spidey("search", "spider").out
    assert "No crawls" in spidey("status").out
