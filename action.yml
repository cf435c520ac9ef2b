name: ecsaudit
description: Check that a Terraform plan's ECS tasks will start, and that what runs is what the code says

inputs:
  path:
    description: What to audit, one input on each line. By default, the configuration file's inputs or the working directory.
  working-directory:
    description: Where to run.
    default: .
  source:
    description: The directory of the HCL, when it is not beside the input.
  fail-on:
    description: The lowest level that fails the step (error, warning, note or never).
    default: error
  baseline:
    description: An earlier JSON report, whose findings do not fail the step.
  category:
    description: A name that keeps this job's alerts apart from other jobs'.
  args:
    description: More arguments for `ecsaudit scan`, one on each line.
  sarif-file:
    description: Where to write the SARIF report, relative to the workspace.
    default: ecsaudit.sarif
  comment:
    description: "`true` keeps one comment on the pull request up to date, for each category. It needs `pull-requests: write`."
    default: "false"
  github-token:
    description: The token that writes the comment. The scan does not get it.
    default: ${{ github.token }}
  binary:
    description: The path of an ecsaudit binary. Without one, it is built from this action's source.

outputs:
  exit-code:
    description: 0 clean, 1 findings, 2 nothing audited, 3 incomplete.
    value: ${{ steps.scan.outputs.exit-code }}
  complete:
    description: "`true` when the audit finished, with or without findings. Upload the SARIF only then."
    value: ${{ steps.scan.outputs.complete }}
  sarif-file:
    description: The SARIF report.
    value: ${{ steps.scan.outputs.sarif-file }}
  markdown-file:
    description: The Markdown report.
    value: ${{ steps.scan.outputs.markdown-file }}
  html-file:
    description: The HTML report, to upload as an artifact.
    value: ${{ steps.scan.outputs.html-file }}
  json-file:
    description: The JSON report, which can be the next run's baseline.
    value: ${{ steps.scan.outputs.json-file }}

runs:
  using: composite
  steps:
    - if: inputs.binary == ''
      uses: actions/setup-go@v6
      with:
        go-version: "1.27"
        check-latest: true
        cache: false
    - id: scan
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_SOURCE: ${{ inputs.source }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_CATEGORY: ${{ inputs.category }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action.sh"
    # This runs after a failed or stopped scan too, so that no earlier result stays on the pull request.
    - if: always() && inputs.comment == 'true' && github.event.pull_request.number
      shell: bash
      env:
        GH_TOKEN: ${{ inputs.github-token }}
        GH_ENTERPRISE_TOKEN: ${{ inputs.github-token }}
        INPUT_CATEGORY: ${{ inputs.category }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        COMMIT: ${{ github.event.pull_request.head.sha }}
        MARKDOWN_FILE: ${{ steps.scan.outputs.markdown-file }}
      run: bash "$GITHUB_ACTION_PATH/scripts/comment.sh"
