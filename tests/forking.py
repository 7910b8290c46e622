"""Starting `spidey` and `scrapy` as copies of a process that has loaded them. Loading is most of a short run.

They are real processes all the same, with their own streams, folder and environment, and they die of real signals.
"""

import atexit
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import threading
import traceback
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOCKET = "SPIDEY_TESTS_FORK_SERVER"
# No test reaches a public site, and loading the system's certificates is slow.
NO_ROOTS = {"SSL_CERT_FILE": os.devnull}
_LIBRARIES = """jinja2 psutil rich.table scrapy.cmdline tinycss2 uvloop scrapy.core.downloader.handlers.http11
    scrapy.core.downloader.handlers.ftp scrapy.extensions.remote_control scrapy.extensions.telnet
    twisted.internet.asyncioreactor"""
# A fork takes time for every page of memory, so these commands have a second server, with what only they need.
_LARGE_COMMANDS = {"feeds", "search", "serve", "watch"}
_LARGE_LIBRARIES = "anyio._backends._asyncio dateparser feedparser nh3 simplemma trafilatura"
_LARGE_PACKAGES = ("spidey_project.web", "spidey_project.cli.serve")
_SCRAPYS_COMPONENTS = ("commands", "downloadermiddlewares", "spidermiddlewares", "spiders")


class Popen(subprocess.Popen):
    """It starts any other command, and one that needs a new interpreter, in the usual way."""

    _server = None

    def _execute_child(self, args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest):
        pipes, is_apart = rest[3:9], rest[14]
        if preexec_fn or not _can_be_forked(args, env):
            return super()._execute_child(args, executable, preexec_fn, close_fds, pass_fds, cwd, env, *rest)
        streams = [own if given < 0 else given for own, given in enumerate((pipes[0], pipes[3], pipes[5]))]
        request = [list(map(str, args[2:])), str(Path(cwd or ".").absolute()), env, is_apart]
        self._server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._server.connect(os.environ[SOCKET] + ("-small" if _LARGE_COMMANDS.isdisjoint(args[3:5]) else "-large"))
        socket.send_fds(self._server, [json.dumps(request).encode()], streams)
        self.pid, self._child_created = int(self._server.recv(20)), True
        return self._close_pipe_fds(*pipes)

    def _try_wait(self, flags):
        if self._server is None:
            return super()._try_wait(flags)
        if not select.select([self._server], [], [], 0 if flags else None)[0]:
            return 0, 0
        with self._server:
            return self.pid, int(self._server.recv(20))

    def _internal_poll(self, *arguments, **options):
        if self._server is None:
            return super()._internal_poll(*arguments, **options)
        with suppress(subprocess.TimeoutExpired):
            self.wait(0)
        return self.returncode


def _can_be_forked(command, env):
    """The interpreter and the TLS library read their variables only once."""
    is_ours = list(command[:3]) in ([sys.executable, "-m", "spidey_project"], [sys.executable, "-m", "scrapy"])
    changed = {name for name, _ in (env or {}).items() - os.environ.items() - NO_ROOTS.items()} - {"PYTHONPATH"}
    return (
        is_ours
        and env
        and SOCKET in os.environ
        and not any(name.startswith(("PYTHON", "SSL", "L")) for name in changed)
    )


@contextmanager
def fork_server(folder):
    """While it runs, `folder` has the two programs for a shell."""
    for name, module in {"spidey": "spidey_project", "scrapy": "scrapy"}.items():
        start = f"import sys; sys.path.insert(0, {str(ROOT)!r}); from tests.forking import stand_in"
        (folder / name).write_text(f"#!{sys.executable} -S\n{start}\nstand_in({module!r})\n")
        (folder / name).chmod(0o755)
    os.environ[SOCKET] = str(folder / "socket")
    with _listener("-small") as small, _listener("-large") as large:
        env = os.environ | NO_ROOTS | {"OPENBLAS_NUM_THREADS": "1"}
        numbers = [small.fileno(), large.fileno()]
        command = [sys.executable, "-m", __spec__.name, *map(str, numbers)]
        server = subprocess.Popen(command, cwd=ROOT, env=env, stdin=subprocess.PIPE, pass_fds=numbers)
    with server:
        yield


def _listener(ending):
    listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    listener.bind(os.environ[SOCKET] + ending)
    listener.listen(256)
    return listener


def stand_in(module):
    process = Popen([sys.executable, "-m", module, *sys.argv[1:]], env=dict(os.environ))
    signal.signal(signal.SIGTERM, lambda number, frame: os.kill(process.pid, number))
    sys.exit(process.wait())


def _main(small, large):
    _load()
    if os.fork():
        _serve(socket.socket(fileno=small))
    else:
        _load_more()
        _serve(socket.socket(fileno=large))
    os._exit(0)


def _serve(listener):
    """Start each client's command, and tell it how that ended. It returns when standard input is closed."""
    import_module("spidey_project.base.tuning").tune_collector()
    running = {}
    while 0 not in (ready := select.select([0, listener, *running], [], [])[0]):
        for ended in running.keys() & ready:
            pid, client = running.pop(ended)
            os.close(ended)
            with client, suppress(OSError):
                client.send(b"%d" % os.waitpid(pid, 0)[1])
        if listener in ready:
            client, _ = listener.accept()
            request, streams, _, _ = socket.recv_fds(client, 1 << 20, 3)
            pid = os.fork()
            if pid == 0:
                _run(streams, *json.loads(request))
            running[os.pidfd_open(pid)] = pid, client
            for stream in streams:
                os.close(stream)
            with suppress(OSError):
                client.send(b"%d" % pid)


def _load():
    for name in _LIBRARIES.split():
        import_module(name)
    for package in ("spidey_project", *(f"scrapy.{name}" for name in _SCRAPYS_COMPONENTS)):
        _import_all(package, but=_LARGE_PACKAGES)
    # These are slow the first time.
    import_module("spidey_project.cli.parser").build_parser()
    import_module("scrapy.downloadermiddlewares.cookies")._is_public_domain("site.test")


def _load_more():
    for name in _LARGE_LIBRARIES.split():
        import_module(name)
    _import_all("spidey_project")
    import_module("spidey_project.news.search.language").detect_language("The model is slow to load. " * 9)
    import_module("apprise").Apprise("json://site.test/")
    for language in ("en", "ru"):
        import_module("spidey_project.news.search.analysis")._look_up("spiders", language)


def _import_all(package, but=()):
    for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
        if not module.name.endswith("__main__") and not module.name.startswith(but):
            import_module(module.name)


def _run(streams, words, folder, env, is_apart):
    if is_apart:
        os.setsid()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.closerange(3, 1024)
    sys.stdin, sys.stdout, sys.stderr = (open(number, mode, closefd=False) for number, mode in enumerate("rww"))  # noqa: SIM115
    sys.stderr.reconfigure(line_buffering=True)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = words
    sys.path[:1] = [folder, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]
    if next((Path(each) for each in sys.path if Path(each, "spidey_project").is_dir()), ROOT) != ROOT:
        # A test has made a copy of the project.
        for name in [name for name in sys.modules if name.startswith("spidey_project")]:
            del sys.modules[name]
    code = 0
    try:
        runpy.run_module(words[0], run_name="__main__", alter_sys=True)
    except SystemExit as exit:
        code = int(exit.code or 0)
    except BaseException:
        traceback.print_exc()
        code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    _main(*map(int, sys.argv[1:]))
