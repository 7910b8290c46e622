"""Debian's DokuWiki, whose GET links can revert a page. It runs in a network namespace, since it calls home."""

import gzip
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import SPIDEY, need, program, wait_until

ORIGIN = "http://127.0.0.1:8080"
FOLDERS = ("attic", "cache", "index", "locks", "log", "media", "media_attic", "media_meta", "meta", "pages", "tmp")


class Wiki:
    def __init__(self, folder):
        self.data = folder / "data"
        self.log = folder / "requests.log"
        self._folder = folder
        self._install()
        self._write_pages()

    def _install(self):
        root, conf = self._folder / "www", self._folder / "conf"
        shutil.copytree("/usr/share/dokuwiki", root, ignore_dangling_symlinks=True)
        shutil.copytree("/etc/dokuwiki", conf, ignore=shutil.ignore_patterns("*.auth.php"))
        (root / "inc/preload.php").write_text(f"<?php define('DOKU_CONF', '{conf}/');")
        options = {"savedir": f"'{self.data}'", "useacl": 1, "superuser": "'@admin'", "updatecheck": 0}
        (conf / "local.php").write_text("<?php " + "".join(f"$conf['{k}'] = {v};" for k, v in options.items()))
        (conf / "acl.auth.php").write_text("*\t@ALL\t8\n")
        (conf / "users.auth.php").write_text(f"admin:{hashlib.md5(b'pw').hexdigest()}:Admin:a@site.test:admin,user\n")
        for name in FOLDERS:
            (self.data / name).mkdir(parents=True)

    def _write_pages(self):
        for name in ("pages", "media"):
            shutil.copytree(f"/var/lib/dokuwiki/data/{name}", self.data / name, dirs_exist_ok=True)
        (self.data / "pages/other.txt").write_text("Back to [[start]], or on to [[wiki:syntax]] and [[wiki:welcome]].")
        changes = []
        for moment, text in ((1_700_000_000, "The old text."), (1_700_009_000, "The new text, and [[other]].")):
            (self.data / f"attic/start.{moment}.txt.gz").write_bytes(gzip.compress(text.encode()))
            (self.data / "pages/start.txt").write_text(text)
            os.utime(self.data / "pages/start.txt", (moment, moment))
            changes.append(f"{moment}\t127.0.0.1\tE\tstart\tadmin\t\t\t0\n")
        for name in ("start", "_dokuwiki"):
            (self.data / f"meta/{name}.changes").write_text("".join(changes))

    def serve(self):
        php = program("php", "apt-get install php-cli")
        script = f"ip link set lo up && exec {php} -S 127.0.0.1:8080 -t {self._folder}/www"
        with self.log.open("w") as log:
            self.server = subprocess.Popen(["unshare", "-rn", "sh", "-c", script], stderr=log)
        wait_until(lambda: "started" in self.log.read_text() or self.server.poll() is not None)
        assert self.server.poll() is None, self.log.read_text()
        self.inside = ["nsenter", "-t", str(self.server.pid), "-U", "-n", "--preserve-credentials"]

    def admin_cookie(self):
        login = ["curl", "-si", "-d", "id=start&do=login&u=admin&p=pw", f"{ORIGIN}/doku.php"]
        answer = subprocess.run([*self.inside, *login], capture_output=True, text=True, check=True).stdout
        return "Cookie: " + "; ".join(re.findall(r"(?im)^set-cookie: ([^;]+)", answer))

    def content(self):
        files = [*self.data.glob("pages/**/*.txt"), *self.data.glob("attic/**/*.gz")]
        return {path: path.read_bytes() for path in files}


@pytest.fixture
def wiki(tmp_path):
    need(Path("/usr/share/dokuwiki").is_dir(), "apt-get install php-cgi dokuwiki")
    wiki = Wiki(tmp_path)
    wiki.serve()
    yield wiki
    wiki.server.terminate()
    wiki.server.wait()


def test_an_admins_check_changes_no_page_and_stays_signed_in(wiki, spidey_process):
    before = wiki.content()
    # An old revision's page has the link that restores it.
    starts = (f"{ORIGIN}/doku.php", f"{ORIGIN}/doku.php?id=start&rev=1700000000")
    options = ("--header", wiki.admin_cookie(), "--no-check-external")
    run = spidey_process.check(*starts, *options, program=[*wiki.inside, *SPIDEY])
    assert run.report["complete"]
    assert "/doku.php?id=other" in run.pages
    assert wiki.content() == before
    assert "logout" not in wiki.log.read_text()

    # The guard is what kept it so.
    spidey_process.check(
        *starts, *options, "--follow-unsafe", "--max-depth", 1, "--exclude", "logout", program=[*wiki.inside, *SPIDEY]
    )
    assert wiki.content() != before


def test_an_anonymous_check_ends_by_itself(wiki, spidey_process):
    run = spidey_process.check(f"{ORIGIN}/doku.php", "--no-check-external", program=[*wiki.inside, *SPIDEY])
    assert run.report["complete"]
    assert "/doku.php?id=other" in run.pages


def test_only_an_edit_changes_the_text_of_a_wiki(wiki, spidey_process):
    def changed_pages():
        options = ("--no-check-external", "--max-depth", 2)
        run = spidey_process.check(f"{ORIGIN}/doku.php", *options, program=[*wiki.inside, *SPIDEY])
        return run.json("changes.json")["pages"]

    changed_pages()
    unedited = changed_pages()
    assert unedited["changed"]
    assert unedited["text_changed"] == []
    (wiki.data / "pages/other.txt").write_text("Edited. On to [[wiki:syntax]].")
    assert f"{ORIGIN}/doku.php?id=other" in changed_pages()["text_changed"]
