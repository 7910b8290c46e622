"""Annotations, SARIF, code quality and redirects. A site's text stays text in each."""

import subprocess

import httpx
import pytest
import yaml

from scripts.local_cluster import free_port
from tests.site import page
from tests.support import ROOT, environment, program, server_process, write_files

TEXT = "100% [a](b) {0} ##[error]x"


@pytest.fixture
def project(tmp_path):
    files = {"site/index.html": "Home", "site/guide/index.html": "", "docs/index.md": "", "docs/guide.md": ""}
    files["site/a,b/index.html"] = f'<a href="/Guide/">{TEXT}</a>'
    files["docs/a,b.md"] = f"# A\n\né [`{TEXT}`](/Guide/)"
    write_files(tmp_path, files)


def test_each_format_is_at_the_source_line(project, spidey):
    run = spidey.check("./site", "--sources", "docs", "--formats", "github,sarif,gitlab")
    [annotation] = [line for line in run.out.splitlines() if line.startswith("::") or "##[" in line]
    assert annotation.startswith('::error file=docs/a%2Cb.md,line=3,col=34,title=Broken link::/Guide/ "100%25 [a]')

    [issue] = run.json("report.gitlab.json")
    assert issue["location"] == {"path": "docs/a,b.md", "lines": {"begin": 3}} and TEXT in issue["description"]

    [result] = run.json("report.sarif")["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["region"] == {"startLine": 3, "startColumn": 34}
    assert r"\[a\](b) {{0}}" in result["message"]["text"]
    [change] = result["fixes"][0]["artifactChanges"]
    region = {"startLine": 3, "startColumn": 34, "endLine": 3, "endColumn": 41}
    assert change["replacements"] == [{"deletedRegion": region, "insertedContent": {"text": "/guide/"}}]


def test_nginx_follows_the_map(serve, spidey, tmp_path):
    odd = '/caf%C3%A9%20$x;"'
    site = serve({"/": page("/Guide", "/guide", "/gone", "/caf%C3%A9%20$X;%22", "/caf%C3%A9%20$x;%22"), "/guide": ""})
    site.routes[odd.replace('"', "%22")] = ""
    run = spidey.check(site.url(), "--formats", "redirects")
    moves = [line.split() for line in (run.folder / "_redirects").read_text().splitlines()[1:]]
    assert moves == [["/Guide", "/guide", "301"], ["/caf%C3%A9%20%24X%3B%22", "/caf%C3%A9%20%24x%3B%22", "301"]]
    port = free_port()
    temporary = "".join(
        f"{kind}_temp_path {tmp_path};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    rule = (run.folder / "redirects.nginx.conf").read_text().splitlines()[1].lstrip("# ")
    (tmp_path / "nginx.conf").write_text(
        f"""daemon off; master_process off; pid {tmp_path}/pid; events {{}}
        http {{ {temporary} access_log off; include {run.folder}/redirects.nginx.conf;
                server {{ listen 127.0.0.1:{port}; absolute_redirect off; {rule} return 200; }} }}"""
    )
    nginx = [program("nginx", "apt-get install nginx-light"), "-e", tmp_path / "log", "-c", tmp_path / "nginx.conf"]
    with server_process(nginx, port):
        for old, new, _ in moves:
            assert httpx.get(f"http://127.0.0.1:{port}{old}").headers["location"] == new
            assert httpx.get(f"http://127.0.0.1:{port}{new}").status_code == 200


def test_actionlint_accepts_the_action_and_its_check_runs(project, programs, tmp_path):
    action = (ROOT / "action.yml").read_text()
    step = {"uses": "./", "with": {"path": "site", "sources": "docs"}}
    workflow = {"on": "push", "jobs": {"links": {"runs-on": "ubuntu-latest", "steps": [step]}}}
    write_files(tmp_path, {"action.yml": action, ".github/workflows/links.yml": yaml.dump(workflow)})
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    subprocess.run([program("actionlint", "micromamba install -c conda-forge actionlint")], cwd=tmp_path, check=True)

    (tmp_path / "temp/spidey").mkdir(parents=True)
    (tmp_path / "temp/spidey/bin").symlink_to(programs)
    files = {name: str(tmp_path / "temp" / name) for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
    env = environment(
        RUNNER_TEMP=str(tmp_path / "temp"), TARGETS="site\n", SOURCES="docs", EXTERNAL="false", CONFIG="", **files
    )
    script = yaml.safe_load(action)["runs"]["steps"][-1]["run"]
    done = subprocess.run(["bash", "-euc", script], cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 3 and "::error file=docs/a%2Cb.md" in done.stdout
    assert "docs/a,b.md" in (tmp_path / "temp/GITHUB_STEP_SUMMARY").read_text()
