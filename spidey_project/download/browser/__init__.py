"""Rendering pages in a Chromium that has no network of its own."""
