import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from scripts.local_cluster import INSTALL_HINT, ReplicaSet, find_mongod
from spidey_project.cli import main
from spidey_project.readers.capped import pool
from tests import forking
from tests.site import Site
from tests.support import ROOT, Finished, Spidey, chromium, need
from tests.targets import Hook, Mailbox

MEMORY = "/dev/shm"
SHARED_MONGO = "SPIDEY_TESTS_MONGO"

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

for name in list(os.environ):
    if name.lower().endswith("_proxy") or name in (
        "SPIDEY_STORE",
        "SPIDEY_INDEX",
        "SCRAPY_SETTINGS_MODULE",
        "CONFIG_PATH",
    ):
        del os.environ[name]


def _use_memory_for_files():
    """On a disk, the stores' syncs are a sixth of the tests' time."""
    with suppress(OSError):
        memory = os.statvfs(MEMORY)
        if memory.f_bavail * memory.f_frsize > 8e9 and not memory.f_flag & getattr(os, "ST_NOEXEC", 0):
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", MEMORY)


def pytest_configure(config):
    """All of xdist's workers share the fork server, which loads while they collect, and one MongoDB."""
    if hasattr(config, "workerinput"):
        return
    _use_memory_for_files()
    held = ExitStack()
    config.add_cleanup(held.close)
    folder = Path(held.enter_context(TemporaryDirectory(dir=os.environ.get("PYTEST_DEBUG_TEMPROOT"))))
    held.enter_context(forking.fork_server(folder))
    if config.getoption("numprocesses") and find_mongod():
        os.environ[SHARED_MONGO] = held.enter_context(ReplicaSet(folder / "mongo", 1)).url("{}")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep on one worker the tests that share a browser, and those that share the dictionaries."""
    in_process = {item.path for item in items if "spidey" in item.fixturenames}
    for item in items:
        if "shared_chromium" in item.fixturenames:
            # Its event loop runs until the module ends, and is in the way of another.
            assert item.path not in in_process, f"{item.path} shares a browser, so it can't use the fixture `spidey`"
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
        elif item.path.is_relative_to(ROOT / "tests/news"):
            item.add_marker(pytest.mark.xdist_group("news"))


@pytest.fixture(scope="session", autouse=True)
def programs():
    """A folder with `spidey` and `scrapy`. These, and the same commands from Python, start without their imports."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("subprocess.Popen", forking.Popen)
        yield Path(os.environ[forking.SOCKET]).parent


@pytest.fixture
def serve():
    """Starts sites. A second host is another loopback address: `serve(routes, host="127.0.0.2")`."""
    sites = []

    def start(routes=None, **options):
        sites.append(Site(routes, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def hook(serve):
    return Hook(serve())


@pytest.fixture
def mailbox():
    box = Mailbox()
    box.server.start()
    yield box
    box.server.stop()


@pytest.fixture
def spidey_process(tmp_path):
    command = Spidey(tmp_path)
    yield command
    command.close()


class InProcess(Spidey):
    """The same commands without a new interpreter for each, which would take most of a test's time."""

    def __init__(self, folder, capsys):
        super().__init__(folder)
        self._capsys = capsys

    def start(self, *arguments):
        return main(list(map(str, arguments)))

    def finish(self, code, folder=None, input=None):
        out, err = self._capsys.readouterr()
        assert "Traceback" not in err, err
        return Finished(code, out, err, folder and self.folder / folder)


@pytest.fixture
def spidey(request, tmp_path, monkeypatch, capsys):
    if not request.node.get_closest_marker("capped"):
        # Parse in threads, as where there are no caps. New processes would load their libraries again in each test.
        monkeypatch.setattr(pool, "_can_cap", lambda: False)
    monkeypatch.chdir(tmp_path)
    # Scrapy's log handler would outlive the test's captured stream.
    monkeypatch.setattr("logging.root.handlers", [])
    return InProcess(tmp_path, capsys)


@pytest.fixture
def names(monkeypatch):
    """A mock resolver, for this process. `names[host] = address`; no other name resolves."""
    known = {}
    real = socket.getaddrinfo

    def getaddrinfo(host, *arguments, **options):
        address = known.get(host, host)
        if not address.replace(".", "").isdigit():
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return real(address, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    return known


@pytest.fixture
def browser():
    """A tab in the system's Chromium. Playwright's own event loop is in the way of in-process crawls."""
    with chromium() as app:
        yield app.new_page()


@pytest.fixture(scope="module")
def shared_chromium():
    with chromium() as app:
        yield app


@pytest.fixture(scope="session")
def mongod():
    need(find_mongod(), INSTALL_HINT)


@pytest.fixture(scope="session")
def one_member(mongod, tmp_path_factory):
    """Its URL, with a place for a database's name."""
    if SHARED_MONGO in os.environ:
        yield os.environ[SHARED_MONGO]
        return
    with ReplicaSet(tmp_path_factory.mktemp("mongo"), 1) as members:
        yield members.url("{}")


@pytest.fixture
def mongo_url(one_member):
    return one_member.format(uuid4().hex)


@pytest.fixture(params=["sqlite", "mongo"])
def store_url(request, tmp_path):
    """A new store of each kind."""
    return f"sqlite:///{tmp_path}/store.db" if request.param == "sqlite" else request.getfixturevalue("mongo_url")
