name: ECS gate
on: pull_request

permissions:
  contents: read
  id-token: write # to assume the role
  pull-requests: write # to keep the comment up to date
  security-events: write # to upload the SARIF

concurrency: ecs-gate-${{ github.event.pull_request.number }}

jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          submodules: true
      - uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.PLAN_ROLE }}
          aws-region: us-east-1
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: terraform init -input=false && terraform plan -input=false -out=tfplan
        working-directory: infra
      - id: audit
        if: ${{ !cancelled() }} # after a failed plan too, so that the comment does not keep an earlier result
        uses: ./tools/ecsaudit
        with:
          path: infra/tfplan
          comment: true
      - if: ${{ !cancelled() && steps.audit.outputs.complete == 'true' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.audit.outputs.sarif-file }}
