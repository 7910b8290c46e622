name: Spidey
description: Find broken links, and annotate each at its line in the sources, with the link that was meant.
branding:
  icon: link
  color: gray-dark

inputs:
  path:
    description: The folders, files or URLs to check, one a line.
    default: .
  sources:
    description: The folders that the site was made from, one a line.
    default: ""
  check-external:
    description: Whether to request the links that leave the site.
    default: "false"
  config:
    description: A TOML file with any other options. Without it, spidey.toml is read if there is one.
    default: ""

outputs:
  sarif:
    description: The path of the SARIF report, for code scanning.
    value: ${{ steps.check.outputs.sarif }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - name: Install Spidey
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/spidey"
        "$RUNNER_TEMP/spidey/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: check
      name: Check the links
      shell: bash
      # Inputs come by way of the environment, so that none is read as a command.
      env:
        TARGETS: ${{ inputs.path }}
        SOURCES: ${{ inputs.sources }}
        EXTERNAL: ${{ inputs.check-external }}
        CONFIG: ${{ inputs.config }}
      run: |
        out="$RUNNER_TEMP/spidey-out"
        options=(--formats "github,sarif,markdown" --output-dir "$out" --store "sqlite:///$RUNNER_TEMP/spidey.db")
        [ "$EXTERNAL" = true ] || options+=(--no-check-external)
        [ -z "$CONFIG" ] || options+=("--config=$CONFIG")
        while read -r line; do [ -z "$line" ] || options+=("--sources=$line"); done <<< "$SOURCES"
        while read -r line; do [ -z "$line" ] || options+=("--url=$line"); done <<< "$TARGETS"
        echo "sarif=$out/report.sarif" >> "$GITHUB_OUTPUT"
        code=0
        "$RUNNER_TEMP/spidey/bin/spidey" check "${options[@]}" || code=$?
        [ ! -f "$out/report.md" ] || cat "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
        exit "$code"
