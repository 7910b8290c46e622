"""URLs and responses as values. It has no I/O and no clock."""
