"""Running Spidey as its users do, and finding what the tests need."""

import io
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts.local_cluster import free_port
from spidey_project.cli import main
from tests.forking import NO_ROOTS

ROOT = Path(__file__).parent.parent
SPIDEY = [sys.executable, "-m", "spidey_project"]
# In a new interpreter, with a hash seed and a memory of its own.
FRESH_SPIDEY = [sys.executable, "-s", "-m", "spidey_project"]
SCRAPY = [sys.executable, "-m", "scrapy"]
MANUALS = {
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "python3.11-doc": "/usr/share/doc/python3.11/html",
}

_SITES = MANUALS | {"apache2-doc": "/usr/share/doc/apache2-doc/manual", "git-doc": "/usr/share/doc/git-doc"}


def need(found, hint):
    """`found`, or a skip with the install hint. In CI nothing may be missing."""
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs: {hint}")
    return found


def program(name, hint):
    return need(shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin:{ROOT}/.services/bin"), hint)


def manual(package):
    need(Path(_SITES[package]).is_dir(), f"apt-get install {package}")
    return Path(_SITES[package])


def outside_data(name):
    """Other people's test data, which is not part of the project."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        pytest.skip(f"the outside test data {name!r} is absent")
    return path


def wait_until(condition, seconds=60):
    give_up, pause = time.monotonic() + seconds, 0.02
    while not (result := condition()):
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(pause)
        pause = min(1.2 * pause, 0.08)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server_process(command, port, **popen):
    process = subprocess.Popen(list(map(str, command)), stdin=subprocess.DEVNULL, **popen)
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port))
        assert process.poll() is None, f"{command[0]} did not start"
        yield process
    finally:
        process.terminate()
        process.wait()


@contextmanager
def nginx(root, folder):
    """Serves `root`, and gives its origin. `folder`/access.log has 'STATUS PATH' for each request."""
    port = free_port()
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {folder}/nginx.pid; events {{}}
        http {{ include /etc/nginx/mime.types; {temporary} log_format short '$status $request_uri';
                server {{ listen 127.0.0.1:{port}; root {root}; access_log {folder}/access.log short; }} }}"""
    )
    command = [program("nginx", "apt-get install nginx-light"), "-e", folder / "error.log", "-c", folder / "nginx.conf"]
    with server_process(command, port):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = program("chromium-headless-shell", "apt-get install chromium-headless-shell")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=offline) as app:
        yield app


def environment(**extra):
    return {**os.environ, "PYTHONPATH": str(ROOT), **extra}


@dataclass
class Finished:
    code: int
    out: str
    err: str
    folder: Path | None = None

    def json(self, name):
        return json.loads((self.folder / name).read_text())

    @property
    def report(self):
        return self.json("report.json")

    @property
    def report_bytes(self):
        return (self.folder / "report.json").read_bytes()

    @property
    def pages(self):
        """By path, in crawl order."""
        return {"/" + page["url"].split("/", 3)[3]: page for page in self.report["pages"]}

    @property
    def findings(self):
        return self.report["results"]["link-checker"]

    @property
    def warnings(self):
        return [warning["kind"] for warning in self.json("run.json")["warnings"]]

    @property
    def skipped(self):
        """The counts that are not zero."""
        return {reason: count for reason, count in self.json("run.json")["counts"]["skipped"].items() if count}

    def assert_one_line(self, code, *words):
        assert (self.code, len(self.err.splitlines())) == (code, 1), self.err
        for word in words:
            assert word in self.err, self.err


class Spidey:
    """The `spidey` command in a folder of its own, as real processes."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []
        self._runs = 0

    def start(self, *arguments, program=SPIDEY, env=None, **popen):
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*program, *map(str, arguments)]
        variables = environment(**NO_ROOTS | (env or {}))
        process = subprocess.Popen(command, cwd=self.folder, env=variables, **streams | popen)
        self.started.append(process)
        return process

    def finish(self, process, folder=None, input=None):
        out, err = process.communicate(input)
        assert "Traceback" not in (err or ""), err
        return Finished(process.returncode, out, err, folder and self.folder / folder)

    def __call__(self, *arguments, input=None, **options):
        return self.finish(self.start(*arguments, **options), input=input)

    def reporting(self, *arguments, input=None, **options):
        """Run a command with an output folder of its own."""
        self._runs += 1
        folder = f"out{self._runs}"
        return self.finish(self.start(*arguments, "--output-dir", folder, **options), folder, input)

    def crawl(self, *arguments, **options):
        return self.reporting("crawl", *arguments, **options)

    def check(self, *arguments, **options):
        return self.reporting("check", *arguments, **options)

    def close(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.wait()


class Client(Spidey):
    """Commands that only talk to a store, without a new interpreter for each."""

    def start(self, *arguments):
        out, err = io.StringIO(), io.StringIO()
        with chdir(self.folder), redirect_stdout(out), redirect_stderr(err):
            return main(list(map(str, arguments))), out.getvalue(), err.getvalue()

    def finish(self, started, folder=None, input=None):
        return Finished(*started)


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def places(run):
    """The file, line and kind of each place with a bad link."""
    return [(each["file"], each["line"], finding["kind"]) for finding in run.findings for each in finding["referrers"]]
