"""Following feeds, and searching what they and the crawls have brought."""
