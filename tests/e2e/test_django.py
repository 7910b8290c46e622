"""A real Django admin, signed in to through its own form."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from scripts.local_cluster import free_port
from tests.support import environment, server_process

PASSWORD = "a long pässword"
SETTINGS = """
ALLOWED_HOSTS = ["127.0.0.1"]
TEMPLATES[0]["DIRS"] = [BASE_DIR / "templates"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
"""
TEMPLATES = {
    "index.html": "{% extends 'admin/index.html' %}{% block footer %}<a href='/admin/gone/'>Reports</a>{% endblock %}",
    "auth/user/change_form.html": """{% extends 'admin/change_form.html' %}{% block footer %}
        <img src='/static/gone.png'><a href='/admin/auth/group/#gone'>Groups</a>{% endblock %}""",
}


@pytest.fixture
def admin(tmp_path):
    """The origin of a new project's server, and its database."""
    project = tmp_path / "project"
    subprocess.run([sys.executable, "-m", "django", "startproject", "project"], cwd=tmp_path, check=True)
    with (project / "project/settings.py").open("a") as settings:
        settings.write(SETTINGS)
    (project / "templates/admin/auth/user").mkdir(parents=True)
    for name, text in TEMPLATES.items():
        (project / "templates/admin" / name).write_text(text)
    manage = [sys.executable, project / "manage.py"]
    env = environment(DJANGO_SUPERUSER_PASSWORD=PASSWORD)
    for command in ("migrate", "createsuperuser --noinput --username ann --email ann@site.test"):
        subprocess.run([*manage, *command.split()], env=env, check=True, capture_output=True)
    port = free_port()
    with server_process([*manage, "runserver", "--noreload", f"127.0.0.1:{port}"], port):
        yield f"http://127.0.0.1:{port}", project / "db.sqlite3"


def test_planted_faults_are_found_and_nothing_is_changed(admin, spidey, monkeypatch):
    origin, database = admin
    options = (f"{origin}/admin/", "--login-url", f"{origin}/admin/login/", "--no-check-external")
    options += ("--require-text", "Log out", "--login-field", "username=ann", "--login-field", "password=env:ADMIN_PW")

    monkeypatch.setenv("ADMIN_PW", "wrong")
    spidey.check(*options).assert_one_line(1, "did not work")

    monkeypatch.setenv("ADMIN_PW", PASSWORD)
    # The recipe of docs/logins.md.
    run = spidey.check(*options, "--exclude", f"^{origin}/$", "--ignore-param", "o,_*")
    assert (run.code, run.warnings) == (3, [])
    assert {finding["url"].removeprefix(origin): finding["kind"] for finding in run.findings} == {
        "/admin/gone/": "not-found",
        "/static/gone.png": "not-found",
        "/admin/auth/group/#gone": "missing-anchor",
    }
    assert "/admin/auth/user/1/history/" in run.pages
    assert [path for path in run.pages if "delete/" in path or "logout" in path] == []
    with closing(sqlite3.connect(database)) as connection:
        tables = ("auth_user", "django_admin_log", "django_session")
        assert [connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in tables] == [1, 0, 1]
