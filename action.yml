name: Canontra
description: Say whether a change is cosmetic, internal, compatible or breaking

inputs:
  base:
    description: The revision to compare from. The checkout needs its history, so use `fetch-depth` 0.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || (!github.event.created && github.event.before) || 'HEAD~1' }}
  fail-on:
    description: The lowest level that fails the step, or `never`
    default: breaking
  working-directory:
    description: A folder of the repository to look at
    default: .
  install:
    description: Whether to build Canontra from this action's source. With `false`, it is taken from the PATH.
    default: "true"

outputs:
  level:
    description: One of none, cosmetic, internal, compatible and breaking
    value: ${{ steps.diff.outputs.level }}
  sarif-file:
    description: The findings as SARIF, for code scanning
    value: ${{ steps.diff.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.install == 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find Cargo.* crates -type f | sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/canontra/bin" >>"$GITHUB_PATH"
    - id: cache
      if: inputs.install == 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/canontra
        key: canontra-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    # Not in the checkout, whose Cargo settings may be a stranger's.
    - if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      working-directory: ${{ github.action_path }}
      run: cargo install --locked --path crates/canontra --root "$RUNNER_TEMP/canontra" --target-dir "$RUNNER_TEMP/canontra-build"
    - if: inputs.install == 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/canontra
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - id: diff
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        FAIL_ON: ${{ inputs.fail-on }}
        SARIF_FILE: ${{ runner.temp }}/canontra.sarif
      run: bash "$GITHUB_ACTION_PATH/packaging/action"
