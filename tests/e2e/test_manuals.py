import hashlib
import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import MANUALS, manual, nginx, program


@pytest.mark.parametrize("package", MANUALS)
def test_a_real_manual_is_saved_as_wget_saves_it(package, spidey_process, tmp_path):
    with nginx(manual(package), tmp_path) as origin:
        processors = "word-counter,broken-link-detector,file-output"
        run = spidey_process.crawl(f"{origin}/index.html", "--max-depth", "inf", "--processors", processors)
        wget = [program("wget", "apt-get install wget"), "-q", "-r", "-l", "inf", "-nH", "-P", tmp_path / "wget"]
        subprocess.run([*wget, f"{origin}/index.html"], check=False)

    def digest(path):
        return hashlib.sha256(path.read_bytes()).hexdigest()

    results = run.report["results"]
    ours = {
        unquote(url.removeprefix(f"{origin}/")): digest(run.folder / "files" / name)
        for url, name in results["file-output"].items()
        if url.endswith(".html")
    }
    theirs = {str(path.relative_to(tmp_path / "wget")): digest(path) for path in (tmp_path / "wget").rglob("*.html")}
    assert run.code == 0 and len(ours) > 500 and ours == theirs
    assert next(iter(results["word-counter"])) == "the"


# A point release of a manual may renumber its anchors.
FINDINGS = {
    "python3.11-doc": {("/whatsnew/changelog.html", "not-found"), ("/glossary.html", "missing-anchor")},
    "postgresql-doc-15": set(),
}


@pytest.mark.parametrize("package", MANUALS)
def test_a_real_manual_has_its_known_findings_and_no_warning(package, spidey_process, tmp_path):
    with nginx(manual(package), tmp_path) as origin:
        run = spidey_process.check(f"{origin}/index.html", "--no-check-external")
    assert {(urlsplit(each["url"]).path, each["kind"]) for each in run.findings} == FINDINGS[package]
    assert run.warnings == []
    assert list(run.skipped) == ["external"]
