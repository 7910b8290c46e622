"""A copy of a site that opens from disk."""
