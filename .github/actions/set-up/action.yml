name: Set up Python and the compile cache
description: Installs Python, and keeps the compiled games between runs.

inputs:
  python:
    description: The version of Python.
    default: "3.11"

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python }}
    - shell: bash
      run: echo "RAINGYM_CACHE=$RUNNER_TEMP/kernels" >> "$GITHUB_ENV"
    # Each kernel is named for its code, its libraries and its CPU, so an older cache is never wrong, only incomplete.
    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/kernels
        key: kernels-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ inputs.python }}-${{ github.run_id }}
        restore-keys: kernels-${{ github.job }}-${{ runner.os }}-${{ runner.arch }}-${{ inputs.python }}-
