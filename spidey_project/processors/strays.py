"""The relative links that leave a folder's `base_url`, in a check that asks no server about them."""

from spidey_project.base.net.responses import is_success
from spidey_project.options.config import SpideyConfig
from spidey_project.plan.folders import BARE_FOLDER, Folders
from spidey_project.plan.jobs import STRAYS
from spidey_project.plan.redirects import destination
from spidey_project.plan.scope import Scope
from spidey_project.store.view import CrawlView


def unchecked_strays(config: SpideyConfig, view: CrawlView) -> dict[str, bool]:
    """Tell of each whether the folder has the page that it seems to mean."""
    if config.check_external or not config.base_url:
        return {}
    folders, scope, redirects = Folders(config), Scope(config, view.crawl.frontier), view.redirects()
    strays = {}
    for url in dict.fromkeys(url for _, urls in view.lines(STRAYS) for url in urls):
        if not scope.excludes(url):
            page = view.visit(destination(folders.meant_by(url), redirects) or "")
            strays[url] = bool(page and is_success(page.outcome.status) and page.outcome.content_type != BARE_FOLDER)
    return strays
