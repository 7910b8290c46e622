"""`demo`: a crawl of the bundled site, on loopback."""

import mimetypes
import threading
from argparse import Namespace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources

from spidey_project.cli.arguments import options_of
from spidey_project.cli.crawling import run_here
from spidey_project.options.config import SpideyConfig

_REDIRECTS = {"/webs": "/orb-webs.html"}


class _DemoSite(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        files = {f"/{file.name}": file for file in (resources.files("spidey_project.cli") / "demo_site").iterdir()}
        file = files.get("/index.html" if self.path == "/" else self.path)
        body = file.read_bytes() if file else b""
        self.send_response(200 if file else 301 if self.path in _REDIRECTS else 404)
        if file:
            self.send_header("Content-Type", mimetypes.guess_type(file.name)[0] or "")
        elif self.path in _REDIRECTS:
            self.send_header("Location", _REDIRECTS[self.path])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments: object) -> None:
        pass


def demo(arguments: Namespace) -> int:
    with ThreadingHTTPServer(("127.0.0.1", 0), _DemoSite) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        print(f"Crawling the demo site at {url}, which has three faults to find.\n", flush=True)
        processors = "word-counter,link-checker,file-output"
        config = SpideyConfig(url=url, processors=processors, check_anchors=True, **options_of(arguments))
        try:
            return run_here(config, {}, quiet=False)
        finally:
            server.shutdown()
