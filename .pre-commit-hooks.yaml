- id: spidey
  name: Spidey
  description: Check the links and anchors of Markdown files, without the network.
  entry: spidey check --quiet --no-check-external --store sqlite:// --output-dir .spidey/pre-commit
  language: python
  types: [markdown]
  require_serial: true
