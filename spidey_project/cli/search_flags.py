"""The `search` command and its flags."""

from spidey_project.cli.arguments import Parser, checked
from spidey_project.options import values


def add_search(spidey: Parser) -> None:
    search = spidey.command("search", "search feed entries and indexed pages", "search:search")
    search.epilog = 'A query has words, "phrases", OR, -exclusions, prefix*, title:, author: and site:.'
    search.takes_dashed_words = True
    search.add_argument("query", nargs="*", metavar="QUERY", help="what to look for; with none, the newest are listed")
    search.add_argument("--lang", type=checked(values.language), metavar="CODE", help="only this language, such as ru")
    search.add_argument("--resource-id", type=checked(values.whole(0)), metavar="N", help="only this source")
    search.add_argument("--since", type=checked(values.moment), metavar="DATE", help="published on or after this day")
    search.add_argument(
        "--until", type=checked(values.last_moment), metavar="DATE", help="published on or before this day"
    )
    search.add_argument("--feed", metavar="URL", help="only the stories that this feed carried")
    search.add_argument("--all-revisions", action="store_true", help="search the earlier texts of stories too")
    search.add_argument("--sort", choices=("relevance", "date"), help="best first (the default), or newest first")
    search.add_argument("--count", action="store_true", help="print only the number of hits")
    search.add_argument(
        "--new", type=checked(values.text), metavar="NAME", help="print only hits not yet printed under this name"
    )
    search.add_argument(
        "--limit", type=checked(values.whole(0)), metavar="N", help="most hits (default: 10, and all with --new)"
    )
    search.add_argument("--offset", type=checked(values.whole(0)), default=0, metavar="N", help="hits to skip")
    search.add_json()
    search.add_feeds_config()
    search.add_options(["store", "index"])
    search.add_settings()
