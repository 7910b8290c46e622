"""A real docsify site under nginx. Its one HTML file is an empty shell."""

import shutil

from tests.support import ROOT, need, nginx, program

DOCSIFY = ROOT / ".sites/node_modules/docsify/dist"
FILES = {
    "index.html": """<!DOCTYPE html>
<link rel=stylesheet href=core.min.css>
<div id=app></div>
<script>window.$docsify = {loadSidebar: true, subMaxLevel: 2}</script>
<script src=docsify.min.js></script>
<script src=gone-plugin.js></script>""",
    "_sidebar.md": "- [Home](/)\n- [Guide](guide/)\n",
    "README.md": "# Home\n\n[Set up](guide/setup.md#größe), [the old part](guide/setup.md#gone), [FAQ](gone.md)",
    "guide/README.md": "# Guide\n\n## Steps\n\n[Setup](guide/setup.md), [top](/#home)\n\n![Plan](gone.png)",
    "guide/setup.md": "# Setup\n\n## Größe\n\nSpinnerets. <a href='/gone.zip'>Download</a>",
}


def test_planted_faults_are_found_and_nothing_else(spidey, tmp_path):
    program("chromium", "apt-get install chromium")
    need(DOCSIFY.is_dir(), "npm install --prefix .sites docsify@5.0.0")
    root = tmp_path / "site"
    (root / "guide").mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    for name in ("docsify.min.js", "themes/core.min.css"):
        shutil.copy(DOCSIFY / name, root)

    with nginx(root, tmp_path) as origin:
        blind = spidey.check(origin, "--no-check-external")
        run = spidey.check(origin, "--no-check-external", "--render", "--processors", "word-counter")

    assert blind.warnings == ["needs-javascript"]
    first_places = {
        finding["url"].removeprefix(origin): (place["page"].removeprefix(origin), place["text"], place["line"])
        for finding in run.findings
        for place in finding["referrers"][:1]
    }
    assert first_places == {
        "/gone-plugin.js": ("/", "", 6),
        "/#/guide/setup?id=gone": ("/", "the old part", None),
        "/#/gone": ("/", "FAQ", None),
        "/gone.md": ("/#/gone", "", None),
        "/guide/gone.png": ("/#/guide/", "Plan", None),
        "/gone.zip": ("/#/guide/setup", "Download", None),
    }
    assert run.report["results"]["word-counter"]["Spinnerets"] == 1
    assert (run.code, run.warnings) == (3, [])
