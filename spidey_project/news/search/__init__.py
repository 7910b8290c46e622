"""Full-text search over the entries of a store."""
