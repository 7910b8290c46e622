from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spidey_project import Finding, Referrer, SpideyConfig, Verdict
from spidey_project.options.baseline_file import BaselineFile, Comments
from spidey_project.reports.baseline.naming import Site, possible_sites

WEB = Site(frozenset({"https://site.test"}), "/v2/")


def on_disk(*paths):
    return possible_sites(SpideyConfig(path=paths, root_dir="/repo"), SimpleNamespace())[0]


@pytest.mark.parametrize(
    ("file", "served", "name"),
    [
        ("index.html", "", "/"),
        ("guide/index.html#x", "guide/#x", "/guide/#x"),
        ("a%5B1%5D%20+.html", "a[1]%20%2b.html", "/a%5B1%5D%20+.html"),
    ],
)
def test_a_folder_and_its_server_have_the_same_names(file, served, name):
    assert on_disk("file:///repo/site/").name(f"file:///repo/site/{file}") == name
    assert WEB.name(f"https://site.test/v2/{served}") == name


def test_other_paths_are_named_from_the_root_folder():
    assert on_disk("file:///repo/docs/a.md").name("file:///repo/docs/a.md") == "/docs/a.md"
    assert on_disk("file:///repo/docs/", "file:///repo/README.md").name("file:///repo/docs/a.md") == "/docs/a.md"
    assert on_disk("file:///repo/docs/").name("file:///repo/README.md") == "/../README.md"


_starts = st.sampled_from(
    ["", "/", "#", "https://site.test", "https://site.test/v2/", "file:///repo/", "http://x.test/"]
)
_rests = st.lists(st.sampled_from([*"/#?% \n.é", "%25", "%2F", "index.html", "->"]) | st.text(max_size=2), max_size=6)


@given(st.sampled_from([WEB, on_disk("file:///repo/")]), _starts, _rests, st.sampled_from(["not-found", "invalid-url"]))
def test_whatever_is_written_is_read_back_and_matches(site, start, rest, kind):
    url = start + "".join(rest)
    [entry] = site.entries(Finding(url, Verdict("broken", kind), [Referrer(url)]))
    text = "\n".join(BaselineFile({entry: Comments()}).lines())
    assert list(map(site.respelt, BaselineFile.parse(text, "known.txt").entries)) == [entry]
