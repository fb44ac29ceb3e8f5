name: cpb
description: Check that an operator bundle will install, or that its images will start on each CPU.

inputs:
  command:
    description: check or audit
    default: check
  source:
    description: Bundles, catalogs, images or folders of them, one on each line
    required: true
  args:
    description: Additional flags, separated by white space, such as --strict
    default: ""
  sarif-file:
    description: >-
      Write the findings to this file as SARIF, instead of annotating the run. An error still fails
      this step, so the upload step needs the condition `!cancelled()`.
    default: ""

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/ci/action"'
      # Through variables, so that no input becomes a part of the script.
      env:
        CPB_COMMAND: ${{ inputs.command }}
        CPB_SOURCE: ${{ inputs.source }}
        CPB_ARGS: ${{ inputs.args }}
        CPB_SARIF_FILE: ${{ inputs.sarif-file }}
        CPB_ACTION_REPOSITORY: ${{ github.action_repository }}
        CPB_ACTION_REF: ${{ github.action_ref }}
