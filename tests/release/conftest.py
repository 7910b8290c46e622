"""What release 0.1.0 promised: its public surface keeps working, and so does everything that it stored.

These tests use that surface alone, against what 0.1.0 really wrote (see record.py). If one fails, a user's script
or store would fail too: change Spidey, and leave this folder as it is.
"""

import pytest

from tests.release.commands import Project
from tests.release.site import Site


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(params=["sqlite", "mongo"])
def project(request, tmp_path):
    """An empty folder, with an empty store of each kind."""
    if request.param == "mongo":
        return Project(tmp_path, request.getfixturevalue("mongo_url"))
    return Project(tmp_path)


@pytest.fixture
def user(tmp_path):
    """An empty folder, for tests in which the kind of store plays no part."""
    return Project(tmp_path)
