"""A process that helps with one crawl, and ends with the process that started it."""

from spidey_project.base.tuning import tune_collector
from spidey_project.readers.capped.parser_process import die_with


def main(parent: str, store: str, crawl_id: str) -> None:
    die_with(int(parent))
    tune_collector()
    from spidey_project.engine.launch import run_to_end
    from spidey_project.spiders.worker import WorkerSpider

    settings = {"SPIDEY_SUMMARY": "none", "SPIDEY_PARSERS": 1}
    run_to_end(WorkerSpider, settings, store=store, _only=crawl_id)
