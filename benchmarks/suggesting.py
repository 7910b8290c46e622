"""How often a suggestion is the original link, for faults that are planted in real manuals."""

import json
import os
import posixpath
import random
import re
import shutil
import string
from collections import Counter, defaultdict
from statistics import median

from benchmarks.measuring import generated_site, measure, scratch
from tests.support import SPIDEY, manual

_CHECK = ("--no-check-external", "--fail-on", "never", "--output-dir", "out")
_HREF = re.compile(r'<a [^>]*?href="([^"]+)"')
_SEED = int(os.environ.get("SEED", 2029))
_ROUNDS = 4
_OF_EACH_KIND = 12
_DELETIONS = 40
# Two runs differ by more than the step takes, so it is timed within one, with its imports.
_TIMED = """
import pathlib, time, spidey_project.cli as cli, spidey_project.crawls.runs as runs
ends = []
def noting_its_end(step):
    return lambda *arguments: (step(*arguments), ends.append(time.perf_counter()))[0]
runs.Results.fold, runs.Run.fold = noting_its_end(runs.Results.fold), noting_its_end(runs.Run.fold)
cli.main()
pathlib.Path("added").write_text(str(ends[1] - ends[0]))
"""


def slip(rng, name):
    """Drop, double, swap or mistype a letter."""
    at = rng.choice([place for place in range(len(name) - 1) if name[place : place + 2].isalpha()] or [0])
    one, two = name[at], name[at + 1 : at + 2]
    return (
        name[:at]
        + rng.choice([two, one + one + two, two + one, rng.choice(string.ascii_lowercase) + two])
        + name[at + 2 :]
    )


def _in_name(change):
    def misspell(rng, href):
        match = re.fullmatch(r"([^:#]*/|)([^/:#]+)(\.html.*)", href)
        return match and match[1] + change(rng, match[2]) + match[3]

    return misspell


def _with_other_dots(rng, href):
    return ":" not in href and ".html" in href and (href[3:] if href.startswith("../") else f"../{href}")


LINK_FAULTS = {
    "letter case": _in_name(lambda rng, name: rng.choice([name.upper(), name.title()])),
    "typo": _in_name(slip),
    "wrong ending": lambda rng, href: ":" not in href and href.replace(".html", rng.choice([".htm", ".md", ".php"])),
    "../ too many or too few": _with_other_dots,
    "no scheme": lambda rng, href: href.startswith("https://www.") and href.removeprefix("https://"),
    "mistyped scheme": lambda rng, href: href.replace("https:", rng.choice(["htps:", "httsp:", "https"]), 1),
    "typo in an anchor": lambda rng, href: re.sub(r"(?<=\.html#).+", lambda name: slip(rng, name[0]), href),
}


class Manual:
    """`wanted` has each fault's kind and the link that mends it, by its page and link, or by its broken URL."""

    def __init__(self, root, rng):
        self.root, self.rng, self.wanted = root, rng, {}
        self.pages = {str(path.relative_to(root)): path.read_text("latin-1") for path in sorted(root.rglob("*.html"))}
        self.links = [(page, href) for page, text in self.pages.items() for href in _HREF.findall(text)]
        ends = {self.target(page, href) for page, href in self.links if not href.startswith("#")}
        self.targets = sorted(end for end in ends if end.partition("#")[0] in self.pages)
        self.untouched = {end.partition("#")[0] for end in self.targets if not end.startswith("index.")}

    def target(self, page, href):
        return href if ":" in href else posixpath.normpath(posixpath.join(posixpath.dirname(page), href))

    def take(self, count):
        taken = self.rng.sample(sorted(self.untouched), count)
        self.untouched -= set(taken)
        return taken

    def delete_and_move_pages(self):
        for page in self.take(min(_DELETIONS, len(self.untouched) // 5)):
            self.wanted[page] = "deleted page", None
            del self.pages[page]
        for page in self.take(_OF_EACH_KIND):
            self._move("page moved to another folder", page, f"moved/{posixpath.basename(page)}")
        for page in self.take(_OF_EACH_KIND):
            name = "".join(self.rng.choices(string.ascii_lowercase, k=9))
            self._move("page renamed", page, posixpath.join(posixpath.dirname(page), f"{name}.html"))

    def _move(self, kind, old, new):
        def moved(match):
            target = self.target(old, match[2])
            target = new + target.removeprefix(old) if target.startswith(old) else target
            return match[1] + posixpath.relpath(target, posixpath.dirname(new) or ".")

        self.pages[new] = re.sub(r'( href=")([^"#:][^":]*)(?=")', moved, self.pages.pop(old))
        self.wanted[old] = kind, new

    def change_anchors(self):
        headings = [end for end in self.targets if re.search(r"#[A-Za-z]+([-_][A-Za-z]+)+$", end)]
        self.rng.shuffle(headings)
        kinds = ["anchor renamed", "anchor moved", "deleted anchor"] * _OF_EACH_KIND
        for page, _, name in (end.partition("#") for end in headings):
            if kinds and page in self.untouched and f'id="{name}"' in self.pages[page]:
                self.untouched.remove(page)
                self._change_anchor(kinds.pop(), page, name)

    def _change_anchor(self, kind, page, name):
        new, home = "", page
        if kind == "anchor renamed":
            new = self.rng.choice(
                [f"{name}-explained", f"using-{name}", f"{name}s", re.sub("[-_][^-_]+$", "-details", name)]
            )
        self.pages[page] = re.sub(f'((?:id|name)="|href="#){name}"', rf'\g<1>{new}"', self.pages[page])
        if kind == "anchor moved":
            new, [home] = name, self.take(1)
            self.pages[home] += f'<h2 id="{name}">Moved here</h2>'
        self.wanted[f"{page}#{name}"] = kind, new and f"{home}#{new}"

    def misspell_links(self):
        for kind, fault in LINK_FAULTS.items():
            left = _OF_EACH_KIND
            for page, href in self.rng.sample(self.links, len(self.links)):
                target = self.target(page, href)
                is_sound = href.startswith("https:") or target.partition("#")[0] in self.untouched
                wrong = left and is_sound and page in self.untouched and fault(self.rng, href)
                if wrong and wrong != href and f'href="{href}"' in self.pages[page]:
                    self.pages[page] = self.pages[page].replace(f'href="{href}"', f'href="{wrong}"', 1)
                    self.wanted[page, wrong.replace("&amp;", "&")] = kind, target.replace("&amp;", "&")
                    left -= 1

    def save(self):
        for path in list(self.root.rglob("*.html")):
            path.unlink()
        for page, text in self.pages.items():
            (self.root / page).parent.mkdir(exist_ok=True)
            (self.root / page).write_text(text, "latin-1")


def _judge(site, findings, counts):
    """A planted link that happens to work is no finding, and does not count."""
    top = f"{site.root.as_uri()}/"
    for finding in findings:
        keys = [(each["page"].removeprefix(top), each["href"]) for each in finding["referrers"]]
        key = next((key for key in (finding["url"].removeprefix(top), *keys) if key in site.wanted), None)
        if key is None:
            continue
        (kind, right), suggestion = site.wanted[key], finding["suggestion"] or {"url": "", "sure": False}
        url = suggestion["url"].removeprefix(top)
        is_right = bool(right) and url.rstrip("/") == (right if "#" in url else right.partition("#")[0]).rstrip("/")
        counts[kind].update(planted=1, sure=suggestion["sure"], right=suggestion["sure"] and is_right)
        counts[kind].update(unsure=is_right and not suggestion["sure"])
        if os.environ.get("SHOW") and suggestion["sure"] and not is_right:
            print(kind, key, right, suggestion)


def suggestions():
    counts, rng = defaultdict(Counter), random.Random(_SEED)
    manuals = [manual(name) for name in ("python3.11-doc", "postgresql-doc-15", "git-doc")] + [
        manual("apache2-doc") / "en"
    ]
    for root in manuals * _ROUNDS:
        with scratch() as folder:
            shutil.copytree(root, folder / "site", ignore_dangling_symlinks=True)
            site = Manual(folder / "site", rng)
            site.delete_and_move_pages()
            site.change_anchors()
            site.misspell_links()
            site.save()
            measure([*SPIDEY, "check", "./site", *_CHECK], folder)
            _judge(site, json.loads((folder / "out/report.json").read_text())["results"]["link-checker"], counts)
    counts["all mendable"] = sum((each for kind, each in counts.items() if "deleted" not in kind), Counter())
    print("| fault | planted | sure and right | sure and wrong | right but not sure |\n|---|---|---|---|---|")
    for kind, each in sorted(counts.items(), key=lambda item: ("deleted" in item[0], "all" in item[0], item[0])):
        print(f"| {kind} | {each['planted']} | {each['right']} | {each['sure'] - each['right']} | {each['unsure']} |")


def advice():
    """The time that suggestions and sources take of a check with 1,000 findings on 10,000 pages."""
    with scratch() as folder:
        shutil.copytree(generated_site(10_000), folder / "site")
        (folder / "docs/p").mkdir(parents=True)
        for number in range(10_000):
            page = folder / f"site/p/{number}.html"
            text = page.read_text() + (f'<a href="x{number + 1}.html">next {number}</a>' if number % 10 == 0 else "")
            page.write_text(text)
            markdown = re.sub(r'<a href="([^"]*)">([^<]*)</a>', r"[\2](\1)", text.partition("</title>")[2])
            (folder / f"docs/p/{number}.md").write_text(markdown.replace("<p>", "\n\n").replace("</p>", "\n\n"))
        shares = defaultdict(list)
        for _ in range(9):
            for name, options in {"suggestions": (), "with sources too": ("--sources", "docs")}.items():
                shutil.rmtree(folder / ".spidey", ignore_errors=True)
                whole = measure([SPIDEY[0], "-c", _TIMED, "check", "./site", *options, *_CHECK], folder).seconds
                added = float((folder / "added").read_text())
                shares[name].append((whole - added, added, added / (whole - added)))
        found = json.loads((folder / "out/report.json").read_text())["results"]["link-checker"]
        assert sum(bool(each["suggestion"] and each["referrers"][0]["source"]) for each in found) == 1000
        for name, runs in shares.items():
            rest, added, share = zip(*runs, strict=True)
            print(f"{name}: {median(added):.2f} s on top of {median(rest):.1f} s", end=", ")
            print(f"{median(share):.0%} ({min(share):.0%} to {max(share):.0%})")
