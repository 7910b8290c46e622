"""What is done with each page."""
