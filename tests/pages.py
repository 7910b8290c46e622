"""Small pages that take hundreds of megabytes, or minutes, to read."""

# Each of the nested links has all of the text, at four bytes a character.
MEMORY_HOG = "<div class=menu>" + "<a href=#><object>" * 250 + "😀" + "x" * 500_000
# Each of the nested menus is weighed against all of its nested links.
TIME_HOG = "<div class=menu>" * 200 + "<h1>x</h1>" + "<a href><object>" * 150 + "b " * 40_000
