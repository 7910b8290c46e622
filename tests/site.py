"""A real HTTP server on loopback whose answers a test scripts, and which records what it was asked."""

import contextlib
import socket
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripts.local_cluster import free_port


@dataclass
class Reply:
    body: str | bytes = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    content_type: str | None = "text/html"
    delay: float = 0


@dataclass
class Raw:
    """Bytes for the socket, after which it closes. `chunks` may be endless."""

    chunks: object
    pause: float = 0


@dataclass
class Hit:
    method: str
    path: str
    headers: object
    started: float
    status: int | None = None
    # Just before the answer is sent, so that it precedes whatever the client does next.
    answered: float | None = None
    body: bytes = b""


def page(*links, text="", **reply):
    return Reply(text + "".join(f'<a href="{link}"></a>' for link in links), **reply)


def redirect(target, status=301, **headers):
    return Reply(status=status, headers={"Location": target, **headers})


def in_turn(*replies):
    """Each reply once, then the last for ever."""
    rest = list(replies)
    return lambda hit: rest.pop(0) if len(rest) > 1 else rest[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server.site
        hit = Hit(self.command, self.path, self.headers, time.monotonic())
        hit.body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        with site.lock:
            site.hits.append(hit)
            site.in_flight += 1
            site.most_in_flight = max(site.most_in_flight, site.in_flight)
        try:
            reply = site.routes.get(self.path, site.fallback)
            reply = reply(hit) if callable(reply) else reply
            reply = Reply(reply) if isinstance(reply, str | bytes) else reply
            site.closing.wait(getattr(reply, "delay", 0) + site.delay)
        finally:
            with site.lock:
                site.in_flight -= 1
                hit.answered = time.monotonic()
        if isinstance(reply, Raw):
            self._send_raw(reply)
        else:
            self._send(reply, hit)

    do_HEAD = do_POST = do_GET

    def _send_raw(self, reply):
        self.close_connection = True
        for chunk in reply.chunks:
            self.wfile.write(chunk)
            self.server.site.raw_bytes += len(chunk)
            if self.server.site.closing.wait(reply.pause):
                return

    def _send(self, reply, hit):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        hit.status = reply.status
        if "ETag" in reply.headers and self.headers["If-None-Match"] == reply.headers["ETag"]:
            hit.status, body = 304, b""
        self.send_response(hit.status)
        if reply.content_type:
            self.send_header("Content-Type", reply.content_type)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def log_message(self, *arguments):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 256


class Site:
    """`routes` maps a path to a Reply, a Raw, an HTML string, or a function from a Hit to one of those."""

    def __init__(self, routes=None, host="127.0.0.1", tls=None):
        self.routes = dict(routes or {})
        self.fallback = Reply(status=404)
        self.delay = 0
        self.hits = []
        self.in_flight = self.most_in_flight = self.raw_bytes = 0
        self.lock = threading.Lock()
        self.closing = threading.Event()
        # So that the port stays its own while it does not listen.
        self._server = _Server((host, free_port(host)), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        self._start()

    def _start(self):
        self._is_listening = True
        self._serving = threading.Thread(target=self._serve, daemon=True)
        self._serving.start()

    def _serve(self):
        """Unlike `serve_forever`, it does not poll."""
        while self._is_listening:
            self._server.handle_request()

    def stop_listening(self):
        self._is_listening = False
        with contextlib.suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._serving.join()
        self._server.socket.close()

    def listen_again(self):
        self._server.socket = socket.create_server(self._server.server_address)
        self._start()

    def url(self, path="/"):
        return self.origin + path

    @property
    def paths(self):
        """What was requested, in order, robots.txt aside."""
        return [hit.path for hit in self.hits if hit.path != "/robots.txt"]

    def close(self):
        self.closing.set()
        self.stop_listening()
        self._server.server_close()
