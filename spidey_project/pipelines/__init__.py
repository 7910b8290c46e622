"""Item pipelines: one for each processor, then the commit."""
