"""The feeds commands, on one store and one configuration."""

import json


class Newsroom:
    def __init__(self, spidey, store):
        self.spidey, self.store = spidey, store

    def __call__(self, *arguments):
        return self.spidey(*arguments, "--store", self.store, "--config", "feeds.yaml")

    def subscribe(self, *urls, **keys):
        (self.spidey.folder / "feeds.yaml").write_text(json.dumps({"parsers": [{"url": url} for url in urls], **keys}))

    def poll(self):
        return self("feeds", "poll", "--once")

    def entries(self):
        return [json.loads(line) for line in self("feeds", "export").out.splitlines()]

    def feeds(self):
        return {feed["url"]: feed for feed in json.loads(self("feeds", "list", "--json").out)}

    def search(self, *query):
        return json.loads(self("search", *query, "--json").out)

    def show(self, name):
        return json.loads(self("feeds", "show", name, "--json").out)

    def titles_found(self, *query):
        return sorted(hit["title"] for hit in self.search(*query))
