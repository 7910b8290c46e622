"""Taking jobs from a store and seeing each through to its commit."""
