"""Living with known faults: which findings a baseline accepts, and which of its entries are stale."""
