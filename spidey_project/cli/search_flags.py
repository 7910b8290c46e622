"""The `search` command and its flags."""

from spidey_project.cli.arguments import Parser, checked
from spidey_project.options import values


def add_search(spidey: Parser) -> None:
    search = spidey.command("search", "search feed entries and indexed pages", "search:search")
    search.epilog = 'A query has words, "phrases", -exclusions and prefix*.'
    search.takes_dashed_words = True
    search.add_argument("query", nargs="+", metavar="QUERY", help="what to look for")
    search.add_argument("--lang", type=checked(values.language), metavar="CODE", help="only this language, such as ru")
    search.add_argument("--resource-id", type=checked(values.whole(0)), metavar="N", help="only this source")
    search.add_argument("--since", type=checked(values.moment), metavar="DATE", help="published on or after this day")
    search.add_argument(
        "--until", type=checked(values.last_moment), metavar="DATE", help="published on or before this day"
    )
    search.add_argument(
        "--limit", type=checked(values.whole(0)), default=10, metavar="N", help="most hits (default: 10)"
    )
    search.add_argument("--offset", type=checked(values.whole(0)), default=0, metavar="N", help="hits to skip")
    search.add_json()
    search.add_feeds_config()
    search.add_options(["store", "index"])
    search.add_settings()
