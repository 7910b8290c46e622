"""Checking sites on a schedule that the store keeps."""
