"""`serve`."""

import platform
import re
from argparse import Namespace
from contextlib import closing

from spidey_project.base.errors import ExitCode, UsageError
from spidey_project.cli.arguments import options_of, settings_of
from spidey_project.cli.search import index_url
from spidey_project.cli.stored import opened_store, url_of_store
from spidey_project.crawls.runs import reclaim_from_dead
from spidey_project.engine.event_loop import run_in_new_loop
from spidey_project.news.feeds.config_files import load_config
from spidey_project.news.search.service import Search, open_index
from spidey_project.notify.targets import targets_of
from spidey_project.options.config import parse_option
from spidey_project.options.settings import check_settings, setting
from spidey_project.store import is_server
from spidey_project.web import server
from spidey_project.web.guards import Guard, is_loopback
from spidey_project.web.service import Service


def serve(arguments: Namespace) -> int:
    index, host = index_url(arguments), arguments.host.strip("[]").lower()
    settings = settings_of(arguments) | {"SPIDEY_INDEX": index}
    check_settings(settings)
    token, is_public = arguments.token or setting(settings, "SPIDEY_TOKEN"), not is_loopback(host)
    is_reachable = is_public or bool(arguments.allowed_host)
    if is_reachable and not token:
        raise UsageError("serving beyond loopback needs a token: set SPIDEY_TOKEN or give --token")
    if token and not re.fullmatch(r"[!-~]+", token):
        raise UsageError("token: use ASCII letters, digits and punctuation, with no spaces")
    if arguments.port > 65535:
        raise UsageError("--port: expected a number up to 65535")
    own_names = {host, platform.node().lower()} if is_public else set()
    guard = Guard(token, frozenset({*own_names, *arguments.allowed_host}), any_address=is_public)
    url = url_of_store(arguments)
    has_worker = not is_server(url) if arguments.worker is None else arguments.worker
    headers = parse_option("header", options_of(arguments).get("header"))
    worker = {"store": url, "header": headers, "_submitted_only": True} if has_worker else None
    feeds_file = arguments.config or setting(settings, "CONFIG_PATH")
    feeds_config = load_config(feeds_file)
    polls = not is_server(url) if arguments.poll is None else arguments.poll
    poller = {"store": url, "config": feeds_file, "index": index} if polls else None
    with (
        server.listen(host, arguments.port) as listener,
        opened_store(arguments, create=True) as store,
        closing(open_index(index, store, url)) as opened,
    ):
        reclaim_from_dead(store)
        targets = targets_of(parse_option("notify", options_of(arguments).get("notify")), store, by_name=True)
        shown = f"[{host}]" if ":" in host else host
        print(f"Spidey is at http://{shown}:{listener.getsockname()[1]}/ (Ctrl-C stops it)", flush=True)
        own_headers = headers if has_worker else None
        public_only = is_reachable and not arguments.allow_private
        search = Search(store, opened)
        service = Service(
            store, url, search, settings, feeds_config, own_headers, targets, polls=polls, public_only=public_only
        )
        run_in_new_loop(server.serve(service, guard, listener, settings, worker, poller))
    return ExitCode.COMPLETE
