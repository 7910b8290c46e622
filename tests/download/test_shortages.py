import errno
import os
import resource
import socket
import threading
from contextlib import ExitStack, closing
from functools import partial
from itertools import count

import pytest

from tests.site import Site, page


@pytest.mark.parametrize("command", ["check", "crawl"])
def test_more_hosts_than_descriptors(spidey_process, command):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (96, 96))

    with ExitStack() as stack:
        hosts = [Site({"/": "ok"}, host=f"127.0.1.{number}") for number in range(1, 121)]
        site = Site({"/": page(*(host.url() for host in hosts))})
        for each in (site, *hosts):
            stack.enter_context(closing(each))
        urls = [site.url()] if command == "check" else [host.url() for host in hosts]
        run = spidey_process.reporting(command, *urls, preexec_fn=limit_descriptors)
    assert run.code == 0
    assert run.json("run.json")["errors"] == []
    assert [host.paths for host in hosts] == [["/"]] * len(hosts)


def starve_look_ups(monkeypatch, is_short, error):
    real = socket.getaddrinfo

    def getaddrinfo(host, *arguments):
        if host == "other.test" and is_short():
            raise error
        return real(host, *arguments)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


def starve_threads(monkeypatch, is_short):
    real = threading.Thread.start

    def start(thread):
        if thread.name == "spidey-dns" and is_short():
            raise RuntimeError("can't start new thread")
        real(thread)

    monkeypatch.setattr(threading.Thread, "start", start)


def starve_sockets(monkeypatch, is_short, number):
    class Socket(socket.socket):
        def __init__(self, family=-1, type=-1, proto=-1, fileno=None):
            if proto == socket.IPPROTO_TCP and fileno is None and is_short():
                raise OSError(number, os.strerror(number))
            super().__init__(family, type, proto, fileno)

    monkeypatch.setattr(socket, "socket", Socket)


SHORTAGES = {
    "look-up": partial(starve_look_ups, error=OSError(errno.EMFILE, "Too many open files")),
    "look-up memory": partial(starve_look_ups, error=socket.gaierror(socket.EAI_MEMORY, "Memory allocation failure")),
    "thread": starve_threads,
    "buffers": partial(starve_sockets, number=errno.ENOBUFS),
    "ports": partial(starve_sockets, number=errno.EADDRNOTAVAIL),
}


@pytest.mark.parametrize("starve", SHORTAGES.values(), ids=SHORTAGES)
@pytest.mark.parametrize(("failures", "found"), [(2, []), (999, [("unverified", "out-of-resources")])])
def test_a_shortage_is_waited_out_and_is_at_worst_unverified(
    serve, spidey, names, monkeypatch, starve, failures, found
):
    other = serve({"/": "ok"}, host="127.0.0.2")
    names["other.test"] = "127.0.0.2"
    site = serve({"/": page(f"http://other.test:{other.port}/")})
    tries = count()
    starve(monkeypatch, lambda: bool(site.paths) and next(tries) < failures)
    run = spidey.check(site.url(), "--retries-on-error", 0, "--timeout", 1 if found else 30)
    assert [(each["verdict"], each["error"]) for each in run.findings] == found
