import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from spidey_project.crawls.machine import has_died_here, new_worker
from tests.support import wait_until

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="needs /proc")


def start_ticks(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]


def test_birth_is_the_kernels_start_time_as_in_stores_of_every_version():
    worker = new_worker()
    assert worker.birth == start_ticks(worker.pid)
    assert not has_died_here(worker)


def test_a_later_process_with_the_same_pid_is_not_the_worker():
    earlier = replace(new_worker(), birth="1")
    assert has_died_here(earlier)
    assert not has_died_here(replace(earlier, machine="another"))


def test_a_killed_worker_is_dead_even_before_its_parent_notices():
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as process:
        worker = replace(new_worker(), pid=process.pid, birth=start_ticks(process.pid))
        assert not has_died_here(worker)
        process.kill()
        wait_until(lambda: has_died_here(worker))
    assert has_died_here(worker)
