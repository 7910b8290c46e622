"""The `spidey` and `scrapy` commands as real processes, in a folder of their own."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

ROOT = Path(__file__).parents[2]


def wait_until(condition):
    give_up = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < give_up, "waited in vain"
        time.sleep(0.05)


class Web:
    def __init__(self):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.headers = {}

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def get(self, path):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        try:
            connection.request("GET", path, headers=self.headers)
            response = connection.getresponse()
            body = response.read()
        finally:
            connection.close()
        assert response.status == 200, body
        return body

    def json(self, path):
        return json.loads(self.get(path))


class Project:
    """A user's folder. With no `mongo_url` its store is the default one. `source` is the Spidey to run."""

    def __init__(self, folder, mongo_url=None, source=ROOT):
        self.folder = folder
        self.mongo_url = mongo_url
        self.kind = "mongo" if mongo_url else "sqlite"
        self.env = {}
        for name, value in os.environ.items():
            if not name.startswith(("SPIDEY_", "SCRAPY_", "CONFIG_PATH")) and not name.lower().endswith("_proxy"):
                self.env[name] = value
        self.env["PYTHONPATH"] = os.pathsep.join([str(source), str(folder)])
        if mongo_url:
            self.env["SPIDEY_STORE"] = mongo_url

    def python(self, *arguments, code=0):
        """Gives the standard output, once the exit code has proved to be `code`."""
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout

    def spidey(self, *arguments, code=0):
        return self.python("-m", "spidey_project", *arguments, code=code)

    def scrapy(self, *arguments, code=0):
        return self.python("-m", "scrapy", *arguments, code=code)

    @contextmanager
    def running(self, *arguments):
        command = [sys.executable, "-m", "spidey_project", *arguments]
        process = subprocess.Popen(command, cwd=self.folder, env=self.env, stdin=subprocess.DEVNULL)
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    @contextmanager
    def serving(self, *arguments):
        web = Web()
        with self.running("serve", "--port", str(web.port), *arguments) as process:
            wait_until(lambda: process.poll() is not None or web.is_up())
            assert process.poll() is None, "spidey serve did not start"
            yield web

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_bytes()

    def json(self, name):
        return json.loads(self.read(name))

    def files(self, name):
        return {path.name: path.read_bytes() for path in (self.folder / name).iterdir()}
