name: ECS audit
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write # to assume the role
  issues: write # to notify
  security-events: write # to upload the SARIF

concurrency: ecs-audit

jobs:
  audit:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: production, account: "111111111111" }
          - { name: staging, account: "222222222222" }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          submodules: true
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: arn:aws:iam::${{ matrix.account }}:role/ecsaudit
          aws-region: us-east-1
      - id: baseline
        name: Get the report of the last complete run
        uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/baseline.json
          key: ecsaudit/${{ matrix.name }}/${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: ecsaudit/${{ matrix.name }}/
      - id: audit
        uses: ./tools/ecsaudit
        with:
          path: s3://states-${{ matrix.name }}/ecs/
          source: infra
          category: ${{ matrix.name }}
          baseline: ${{ steps.baseline.outputs.cache-matched-key && format('{0}/baseline.json', runner.temp) || '' }}
          fail-on: warning
          args: |
            --sweep
            --pack=security
      - if: ${{ !cancelled() && steps.audit.outputs.complete == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.audit.outputs.sarif-file }}
      - if: ${{ !cancelled() && steps.audit.outputs.html-file }}
        uses: actions/upload-artifact@v4
        with:
          name: ecsaudit-${{ matrix.name }}
          path: ${{ steps.audit.outputs.html-file }}

      # With a baseline, exit code 1 means that something is new. The Markdown report lists only that.
      - id: notify
        if: ${{ !cancelled() && steps.audit.outputs.exit-code == '1' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NAME: ${{ matrix.name }}
          REPORT: ${{ steps.audit.outputs.markdown-file }}
        run: gh issue create --repo "$GITHUB_REPOSITORY" --title "New ECS findings in $NAME" --body-file "$REPORT"

      # A finding enters the baseline only after a complete run, and after the notification was sent.
      - id: keep
        if: ${{ !cancelled() && steps.audit.outputs.complete == 'true' && steps.notify.outcome != 'failure' }}
        env:
          REPORT: ${{ steps.audit.outputs.json-file }}
        run: cp "$REPORT" "$RUNNER_TEMP/baseline.json"
      - if: ${{ !cancelled() && steps.keep.outcome == 'success' }}
        uses: actions/cache/save@v4
        with:
          path: ${{ runner.temp }}/baseline.json
          key: ${{ steps.baseline.outputs.cache-primary-key }}
