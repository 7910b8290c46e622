"""`spidey audit`, from 10,000 pages to 100,000."""

from benchmarks.measuring import generated_site, measure, page_count, scratch
from tests.support import SPIDEY, nginx


def audit(sizes=(10_000, 100_000)):
    print("| command | pages | seconds | peak MB | MB of links.csv |\n|---|---|---|---|---|")
    runs = []
    for pages in sizes:
        with scratch() as folder, nginx(generated_site(pages), folder) as origin:
            command = [*SPIDEY, "audit", f"{origin}/index.html", "--concurrency", 16, "--output-dir", "out"]
            run = measure(command, folder)
            links = (folder / "out/links.csv").stat().st_size / 1e6
            print(f"| audit | {page_count(folder):,} | {run.seconds:.1f} | {run.megabytes:.0f} | {links:.0f} |")
        runs.append(run)
    print(f"\nTime grew {runs[-1].seconds / runs[0].seconds:.1f}x")
