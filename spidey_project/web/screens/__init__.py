"""The web page: one module for each screen."""
