"""The `feeds` commands and their flags."""

from spidey_project.cli.arguments import Parser


def add_feed_commands(spidey: Parser) -> None:
    feeds = spidey.command("feeds", "poll news feeds and keep them searchable")
    poll = feeds.command("poll", "poll the feeds until stopped", "feeds:poll")
    poll.add_argument("--once", action="store_true", help="poll every feed once, then end")
    poll.add_quiet()
    listing = feeds.command("list", "show each feed's entries, last success and last error", "feeds:list_feeds")
    listing.add_json()
    export = feeds.command("export", "print every entry, as JSON Lines", "feeds:export")
    restore = feeds.command("import", "add the entries of an export", "feeds:import_file")
    restore.add_argument("file", metavar="FILE", help="an export; - is standard input")
    reindex = feeds.command("reindex", "rebuild the search index from the store", "search:reindex")
    for command in (poll, listing, export, restore, reindex):
        command.add_feeds_config()
        command.add_options(["store"] if command in (listing, export) else ["store", "index"])
        command.add_settings()
