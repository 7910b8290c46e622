import httpx
import pytest
from playwright.sync_api import expect

from tests.support import chromium

expect.set_options(timeout=30_000)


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


@pytest.fixture(scope="module")
def shared_chromium():
    with chromium() as app:
        yield app


@pytest.fixture
def browser(shared_chromium):
    """These tests run every command in a process of its own, so they can share a browser."""
    with shared_chromium.new_context() as context:
        yield context.new_page()


@pytest.fixture
def tab(browser, server):
    """It fails the test if a page asks any other host for anything, or has a script error."""
    trouble = []
    browser.on("request", lambda request: request.url.startswith(server.origin) or trouble.append(request.url))
    browser.on("pageerror", trouble.append)
    browser.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    browser.goto(server.origin)
    yield browser
    assert trouble == []
