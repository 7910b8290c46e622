"""The `feeds` and `search` commands and their flags."""

from spidey_project.cli.arguments import Parser, checked
from spidey_project.options import values


def add_feed_commands(spidey: Parser) -> None:
    feeds = spidey.command("feeds", "poll news feeds and keep them searchable")
    add = feeds.command("add", "subscribe to a feed", "subscriptions:add")
    add.add_argument("source", metavar="URL", help="a feed, a page that names its feed, OPML, or a file of URLs")
    add.add_argument("--folder", default="", metavar="NAME", help="where to file it, such as 'Tech / Python'")
    poll = feeds.command("poll", "poll the feeds until stopped", "feeds:poll")
    poll.add_argument("--once", action="store_true", help="poll every feed once, then end")
    poll.add_quiet("errors")
    show = feeds.command("show", "print an entry whole", "entries:show")
    show.add_argument("entry", metavar="URL", help="the entry's URL, or its key")
    show.add_argument("--diff", action="store_true", help="print what each revision changed")
    show.add_json()
    listing = feeds.command("list", "show each feed's entries and health", "feeds:list_feeds")
    listing.add_json()
    edit = feeds.command("edit", "rename a feed, file it, or correct its language", "subscriptions:edit")
    edit.add_argument("url", metavar="URL", help="the feed, as `feeds list` shows it")
    edit.add_argument("--title", metavar="TEXT", help="your name for it; '' is the feed's own")
    edit.add_argument("--lang", metavar="CODE", help="the language of its stories, such as de; '' is the feed's own")
    edit.add_argument("--folder", metavar="NAME", help="its folder, such as 'Tech / Python'; '' is none")
    remove = feeds.command("remove", "unsubscribe from a feed", "subscriptions:remove")
    remove.add_argument("url", metavar="URL", help="the feed, as `feeds list` shows it")
    remove.add_argument("--purge", action="store_true", help="drop its entries too")
    feeds.command("opml", "print the subscriptions, as OPML", "subscriptions:opml")
    prune = feeds.command("prune", "drop old entries, but for the starred", "feeds:prune")
    prune.add_argument(
        "--older-than",
        required=True,
        type=checked(values.age),
        metavar="TIME",
        help="how long ago an entry was last published or changed, such as 90d",
    )
    feeds.command("export", "print every entry, as JSON Lines", "feeds:export")
    restore = feeds.command("import", "add the entries of an export", "feeds:import_file")
    restore.add_argument("file", metavar="FILE", help="an export; - is standard input")
    reindex = feeds.command("reindex", "rebuild the search index from the store", "search:reindex")
    for command in feeds.commands.values():
        command.add_feeds_config()
        command.add_options(["store"])
        if command in (poll, remove, prune, restore, reindex):
            command.add_options(["index"])
        command.add_settings()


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
    search.add_argument(
        "--notify", action="append", default=[], metavar="URL", help="with --new, send the hits to this Apprise URL too"
    )
    search.add_options(["store", "index"])
    search.add_settings()
