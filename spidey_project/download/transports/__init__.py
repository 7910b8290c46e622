"""Download handlers. Each turns a request into a response on the terms that it carries, and decides nothing."""
