"""`make bench`, or some of them: `make bench ARGS="latency scale"`. Run it on an otherwise idle machine."""

import os
import sys

from benchmarks import auditing, cluster, comparing, crawling, feeds, memory, mirror, sources, spiders, suggesting, web

BENCHMARKS = {
    each.__name__: each
    for each in (
        comparing.peers,
        crawling.latency,
        crawling.hosts,
        crawling.scale,
        auditing.audit,
        memory.memory,
        mirror.mirror,
        cluster.workers,
        cluster.queue,
        spiders.spiders,
        spiders.spider_scale,
        spiders.spider_kills,
        feeds.feeds,
        feeds.search,
        web.web,
        suggesting.suggestions,
        suggesting.advice,
        sources.sources,
    )
}

# Without cached bytecode, start-up would be measured at twice what users see.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.stdout.reconfigure(line_buffering=True)
if not set(sys.argv[1:]) <= BENCHMARKS.keys():
    sys.exit(f"choose from: {' '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n## {name}\n")
    BENCHMARKS[name]()
