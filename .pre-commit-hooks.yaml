- id: spidey
  name: Spidey
  description: Check the links and anchors of the repository's Markdown as it would be committed, without the network.
  entry: "spidey check . --staged --quiet --no-check-external --store sqlite:// --output-dir .spidey/pre-commit"
  language: python
  # A commit that touches no Markdown can still remove a file that some links to.
  always_run: true
  pass_filenames: false
