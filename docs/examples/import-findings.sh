#!/usr/bin/env bash
# Imports an ASFF report into Security Hub, for the account of the current credentials. It needs the AWS CLI and jq.
# Usage: import-findings.sh FILE
set -euo pipefail

report=$1
batch=$(mktemp)
trap 'rm -f "$batch"' EXIT
account=$(aws sts get-caller-identity --query Account --output text)
code=0

# One call takes at most 100 findings, all of one account and region.
batches=$(jq -c --arg account "$account" '
  map(select(.AwsAccountId == $account)) | group_by(.ProductArn)[] | range(0; length; 100) as $i | .[$i:$i + 100]' "$report")
while read -r findings; do
  [[ -n $findings ]] || continue
  printf '%s' "$findings" >"$batch"
  region=$(jq -r '.[0].Resources[0].Region' "$batch")
  reply=$(aws securityhub batch-import-findings --region "$region" --findings "file://$batch" --output json)
  jq -r --arg region "$region" '"\($region): imported \(.SuccessCount)", (.FailedFindings[]? | "refused \(.Id): \(.ErrorMessage)")' <<<"$reply"
  # The call succeeds even when findings are refused.
  jq -e '.FailedCount == 0' <<<"$reply" >/dev/null || code=1
done <<<"$batches"

jq -r --arg account "$account" '
  map(.AwsAccountId | select(. != $account)) | group_by(.)[] | "not imported: \(length) of the account \(.[0])"' "$report"
if jq -e 'any(.AwsAccountId == "000000000000")' "$report" >/dev/null; then
  echo "The account 000000000000 stands for one that is not known. Scan again after the first apply." >&2
  code=1
fi
exit "$code"
