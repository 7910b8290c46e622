"""Signing in to a site, and staying signed in."""
