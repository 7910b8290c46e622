"""For `scrapyd-deploy` and `make egg`, which build an egg. The metadata is in pyproject.toml."""

from setuptools import setup

setup()
