"""Finding a built page's links in the files that it was made from."""
