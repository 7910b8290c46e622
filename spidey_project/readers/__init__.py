"""From a body to its links, words and text. It has no I/O and no clock."""
