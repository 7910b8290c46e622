import hashlib
import subprocess
from urllib.parse import unquote, urlsplit

import pytest

from tests.support import MANUALS, manual, nginx, program

# A point release of a manual may renumber its anchors.
FINDINGS = {
    "python3.11-doc": {("/whatsnew/changelog.html", "not-found"), ("/glossary.html", "missing-anchor")},
    "postgresql-doc-15": set(),
}


@pytest.mark.parametrize("package", MANUALS)
def test_a_real_manual_has_its_known_findings_and_is_saved_as_wget_saves_it(package, spidey_process, tmp_path):
    with nginx(manual(package), tmp_path) as origin:
        processors = "word-counter,link-checker,file-output"
        run = spidey_process.check(f"{origin}/index.html", "--no-check-external", "--processors", processors)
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
    assert len(ours) > 500 and ours == theirs
    assert next(iter(results["word-counter"])) == "the"
    assert {(urlsplit(each["url"]).path, each["kind"]) for each in run.findings} == FINDINGS[package]
    assert (run.code, run.warnings, list(run.skipped)) == (3 if FINDINGS[package] else 0, [], ["external"])
