"""`spidey mirror` from 10,000 pages to 100,000."""

import sys

from benchmarks.measuring import generated_site, measure, scratch
from tests.support import SPIDEY, nginx


def mirror(sizes=(10_000, 100_000)):
    print("| pages | seconds | peak MB |\n|---|---|---|")
    runs = []
    for pages in sizes:
        with scratch() as folder, nginx(generated_site(pages), folder) as origin:
            runs.append(measure([*SPIDEY, "mirror", f"{origin}/index.html", "copy", "--concurrency", 16], folder))
            copied = sum(1 for _ in (folder / "copy/p").iterdir())
        if copied != pages:
            sys.exit(f"only {copied:,} of {pages:,} pages were copied")
        print(f"| {pages:,} | {runs[-1].seconds:.1f} | {runs[-1].megabytes:.0f} |")
    print(f"\nTime grew {runs[-1].seconds / runs[0].seconds:.1f}x")
