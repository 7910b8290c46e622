import httpx
import pytest

from tests.web.visiting import Visitor


@pytest.fixture
def start_server(spidey_process):
    """Starts `spidey serve`, and gives a client for it."""
    clients = []

    def start(*options):
        process = spidey_process.start("serve", "--port", 0, *options)
        line = process.stdout.readline()
        assert "http://" in line, process.stderr.read()
        origin = line.split()[3].replace("0.0.0.0", "127.0.0.1").rstrip("/")
        clients.append(httpx.Client(base_url=origin, timeout=60))
        clients[-1].process, clients[-1].origin = process, origin
        return clients[-1]

    yield start
    for client in clients:
        client.close()


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def visitor(server):
    return Visitor(server)
