"""How often `--sources` names the right line, and whether `fix --write` mends a site, in real projects.

PROJECTS names them, as `FOLDER:FOLDER`. Each has a mkdocs.yml, a conf.py or a hugo.toml, and is built with no network.
"""

import json
import os
import random
import re
import shutil
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.measuring import environment, measure, scratch
from benchmarks.suggesting import slip
from tests.support import SPIDEY

_BUILDS = {
    "mkdocs.yml": "mkdocs build -q -d site",
    "conf.py": "sphinx-build -q -b html . site",
    "hugo.toml": "hugo --quiet -d site",
}
_ENDINGS = (".md", ".rst", ".html", ".yml", ".toml")
# Whatever looks like a link, in code blocks too. The benchmark shares no parser with the product.
_LINK = re.compile(
    r"""(?:\]\(|^\[[^\]^]+\]: +|href="|\s<(?=[^<>\s]+>`_)|^\.\. _[^:\n]+: +|image:: """
    r"""|^ *url = ["']|^ *- [\w ]+: ["']?(?=\S+\.md))"""
    r"""(?P<href>[\w/#.][^\s"'()<>{}`]*)(?=[\s"')>])""",
    re.MULTILINE,
)
_OPTIONS = ("./site", "--sources", ".", "--no-check-external", "--base-url", "https://site.test/")
# Few enough that many a page has one of them twice, or has it from a template too.
_FAULTS = ("planted-a{}.md", "../planted-b{}.html", "/planted-c{}/", "#planted-d{}", "planted/e{}.png")


def _build(folder):
    command = next(command for name, command in _BUILDS.items() if (folder / name).exists())
    shutil.rmtree(folder / "site", ignore_errors=True)
    subprocess.run(["unshare", "-rn", *command.split()], cwd=folder, capture_output=True, check=False)
    assert (folder / "site/index.html").exists(), f"{command} failed"


def _findings(folder):
    _build(folder)
    measure([*SPIDEY, "check", *_OPTIONS, "--fail-on", "never", "--output-dir", "spidey-out"], folder)
    return json.loads((folder / "spidey-out/report.json").read_text())["results"]["link-checker"]


def _plant(folder, texts, hrefs):
    """`hrefs` has the new link for some of the places in `texts`."""
    for name, text in texts.items():
        (folder / name).write_text(
            _LINK.sub(lambda link, name=name: _replaced(link, hrefs.get((name, link.start("href")))), text)
        )


def _replaced(link, href):
    return link[0].removesuffix(link["href"]) + href if href else link[0]


def _planted_places(findings):
    """Give each page's planted links in order."""
    places = defaultdict(list)
    for each in (each for finding in findings for each in finding["referrers"] if "planted" in (each["href"] or "")):
        places[each["page"]].append(each)
    return {page: sorted(own, key=lambda each: (each["line"], each["column"] or 0)) for page, own in places.items()}


def _lines(folder, texts, links, rng):
    """A second build, in which each planted link has a number of its own, shows where each place came from."""
    planted = {spot: rng.choice(_FAULTS) for spot in rng.sample(sorted(links), min(300, len(links) // 2))}
    spots = list(planted)
    _plant(folder, texts, {spot: fault.format(f"-{number}-") for number, (spot, fault) in enumerate(planted.items())})
    numbered = _planted_places(_findings(folder))
    _plant(folder, texts, {spot: fault.format("") for spot, fault in planted.items()})
    counts, lines = Counter(), defaultdict(set)
    for page, places in _planted_places(_findings(folder)).items():
        for place, twin in zip(places, numbered[page], strict=True):
            name, start = spots[int(re.search(r"-(\d+)-", twin["href"].partition("planted")[2])[1])]
            right = {"file": name, "line": texts[name].count("\n", 0, start) + 1}
            result = "none" if not place["source"] else "right" if place["source"] == right else "wrong"
            counts[result] += 1
            lines[name, start].add(result)
            if os.environ.get("SHOW") and result != "right":
                print(result, right, place["file"], place["href"], repr(place["text"]), place["source"])
    return f"{counts.total():,} from {len(lines)} links | {counts['right']:,} | {counts['none']:,} | {counts['wrong']}"


def _round_trip(folder, texts, links, rng):
    _plant(folder, texts, {})
    known = {finding["url"] for finding in _findings(folder)}
    name = re.compile(r"[a-z][a-z-]{5,}(?=(\.md|\.html|\.png|/)?$)")
    own = sorted(spot for spot, href in links.items() if ":" not in href and name.search(href))
    change = lambda word: rng.choice([word[0].title(), slip(rng, word[0])])  # noqa: E731
    _plant(folder, texts, {spot: name.sub(change, links[spot], 1) for spot in rng.sample(own, min(60, len(own)))})
    before = [each for each in _findings(folder) if each["url"] not in known]
    sure = {each["url"] for each in before if each["suggestion"] and each["suggestion"]["sure"]}
    fix = [*SPIDEY, "fix", *_OPTIONS]
    subprocess.run([*fix, "--write"], cwd=folder, env=environment(), capture_output=True, check=False)
    unsure = {each["url"] for each in before} - sure
    after = [each for each in _findings(folder) if each["url"] not in known | unsure]
    again = subprocess.run(fix, cwd=folder, env=environment(), capture_output=True, check=False).stdout
    if os.environ.get("SHOW"):
        print(
            *((each["url"], each["suggestion"], each["referrers"][0]) for each in after),
            again.decode()[:3000],
            sep="\n",
        )
    return f"{len(before)} | {len(sure)} | {len(after)} | {again.count(b'@@ -')}"


def sources():
    print("| project | places | right line | none | wrong | mendable links | sure | still broken | second fix |")
    print("|---|---|---|---|---|---|---|---|---|")
    for project in filter(None, os.environ.get("PROJECTS", "").split(":")):
        with scratch() as parent:
            folder, rng = shutil.copytree(project, parent / "project"), random.Random(os.environ.get("SEED", "31"))
            paths = (path for path in sorted(Path(folder).rglob("*")) if path.suffix in _ENDINGS and path.is_file())
            texts = {str(path.relative_to(folder)): path.read_text() for path in paths}
            links = {
                (name, link.start("href")): link["href"]
                for name, text in texts.items()
                for link in _LINK.finditer(text)
            }
            results = [step(folder, texts, links, rng) for step in (_lines, _round_trip)]
            print(f"| {Path(project).name} | {' | '.join(results)} |")
