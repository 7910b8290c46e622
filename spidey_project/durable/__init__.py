"""A spider's own Requests as jobs of the store, so that it survives a kill and runs on many machines."""
