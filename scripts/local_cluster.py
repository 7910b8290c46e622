"""`make cluster`: a three-member MongoDB replica set and three workers on this machine, until Ctrl-C.

It is for trying things out. It listens on loopback only, has no authentication, and keeps no data.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

# The driver warns of a name that its own dependency has deprecated.
with warnings.catch_warnings(action="ignore"):
    from pymongo import MongoClient
    from pymongo.errors import PyMongoError

INSTALL_HINT = "micromamba create -y -p .services -c conda-forge mongodb"
# With MongoDB's defaults, starting takes 14 s and an election 11 s.
QUICK_ELECTIONS = {"electionTimeoutMillis": 1000, "heartbeatIntervalMillis": 200, "catchUpTimeoutMillis": 500}


def find_mongod() -> str | None:
    return shutil.which("mongod") or shutil.which("mongod", path=Path(__file__).parent.parent / ".services/bin")


def free_port(host: str = "127.0.0.1") -> int:
    """A connection that has just closed keeps the system from giving its port to anyone else for a minute."""
    with socket.create_server((host, 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])


def eventually(attempt: Callable[[], Any], seconds: float = 90) -> Any:
    """The first true result of `attempt`."""
    give_up = time.monotonic() + seconds
    while time.monotonic() < give_up:
        with suppress(PyMongoError):
            if result := attempt():
                return result
        time.sleep(0.1)
    raise TimeoutError("MongoDB did not get ready")


class Member:
    def __init__(self, folder: Path, *options: str) -> None:
        self.port = free_port()
        self.host = f"127.0.0.1:{self.port}"
        data = folder / str(self.port)
        data.mkdir(parents=True)
        self._command = [
            *(str(find_mongod()), "--bind_ip", "127.0.0.1", "--port", str(self.port), "--nounixsocket", *options),
            *("--dbpath", str(data), "--logpath", f"{data}.log", "--wiredTigerCacheSizeGB", "0.25"),
            *("--setParameter", "diagnosticDataCollectionEnabled=false"),
            *("--setParameter", "shutdownTimeoutMillisForSignaledShutdown=0"),
        ]
        self.start()

    def start(self) -> None:
        # In a session of its own, so that Ctrl-C stops the workers before their store.
        self.process = subprocess.Popen(self._command, stdout=subprocess.DEVNULL, start_new_session=True)

    def command(self, *command: Any, **options: Any) -> dict[str, Any]:
        client: MongoClient[dict[str, Any]] = MongoClient(
            self.host, directConnection=True, serverSelectionTimeoutMS=500
        )
        with client:
            return client.admin.command(*command, **options)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class ReplicaSet:
    def __init__(self, folder: Path, size: int) -> None:
        self._folder = folder
        self.members = [self._new_member() for _ in range(size)]

    def __enter__(self) -> "ReplicaSet":
        try:
            members = [{"_id": number, "host": member.host} for number, member in enumerate(self.members)]
            config = {"_id": "rs0", "members": members, "settings": QUICK_ELECTIONS}
            eventually(lambda: self.members[0].command("replSetInitiate", config))
            self.wait_until_whole()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        for member in self.members:
            member.kill()

    def _new_member(self) -> Member:
        return Member(self._folder, "--replSet", "rs0", "--oplogSize", "64")

    def url(self, database: str = "spidey") -> str:
        return f"mongodb://{','.join(member.host for member in self.members)}/{database}?replicaSet=rs0"

    def primary(self) -> Member:
        def find() -> Member | None:
            alive = (member for member in self.members if member.process.poll() is None)
            return next((member for member in alive if member.command("hello")["isWritablePrimary"]), None)

        primary: Member = eventually(find)
        return primary

    def wait_until_whole(self) -> None:
        def states() -> set[str]:
            return {member["stateStr"] for member in self.primary().command("replSetGetStatus")["members"]}

        eventually(lambda: states() <= {"PRIMARY", "SECONDARY"})

    def add_member(self) -> Member:
        self.members.append(member := self._new_member())

        def reconfigure() -> object:
            config = self.primary().command("replSetGetConfig")["config"]
            if len(config["members"]) < len(self.members):
                config["members"].append({"_id": len(self.members), "host": member.host})
            return self.primary().command("replSetReconfig", config | {"version": config["version"] + 1})

        eventually(reconfigure)
        return member


def main() -> None:
    if not find_mongod():
        sys.exit(f"mongod is not installed. One way to get it: {INSTALL_HINT}")
    # SIGINT too, since a shell starts background jobs with it ignored.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    print("Starting three MongoDB members...", flush=True)
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as folder, ReplicaSet(Path(folder), 3) as members:
        command = [sys.executable, "-m", "spidey_project", "worker", "--store", members.url()]
        workers = [subprocess.Popen(command, start_new_session=True) for _ in range(3)]
        try:
            spidey = os.path.relpath(Path(sys.executable).with_name("spidey"))
            print(
                f"Three workers are running. Ctrl-C stops everything. In another terminal:\n\n"
                f"  export SPIDEY_STORE='{members.url()}'\n"
                f"  {spidey} report --wait $({spidey} submit URL)\n  {spidey} status\n",
                flush=True,
            )
            signal.pause()
        finally:
            for worker in workers:
                worker.terminate()
            for worker in workers:
                worker.wait()
    print("Stopped.")


if __name__ == "__main__":
    main()
