#!/usr/bin/env bash
# The GitHub Action's comment on a pull request. Inputs arrive in the environment and are never evaluated.
set -euo pipefail

export GH_HOST=${GITHUB_SERVER_URL#*://}
category=${INPUT_CATEGORY:-}
marker="<!-- ecsaudit:$(printf '%s' "$category" | od -An -v -tx1 | tr -d ' \n') -->"
body=$(mktemp "$RUNNER_TEMP/ecsaudit.XXXXXX")

# The scan alone decides whether the gate passes.
give_up() {
  echo "::warning title=ecsaudit::The comment was not updated; see the job summary. The token needs pull-requests: write, which a fork does not get."
  exit 0
}

{
  echo "$marker"
  if [[ -f ${MARKDOWN_FILE:-} ]]; then
    cat "$MARKDOWN_FILE"
  else
    echo "### ⚠️ ecsaudit audited nothing; the run's log says why"
  fi
  printf '\n<sub>'
  if [[ -n $category ]]; then printf '`%s` · ' "${category//[^[:alnum:] .\/_-]/?}"; fi
  printf 'commit %s · [run](%s)</sub>\n' "$COMMIT" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
} >"$body"

newest=$(gh api "repos/$GITHUB_REPOSITORY/pulls/$PULL_REQUEST" --jq .head.sha) || give_up
if [[ $newest != "$COMMIT" ]]; then
  echo "The pull request has a newer commit, so its run writes the comment."
  exit 0
fi

# Anyone can copy the marker. Only GraphQL says, for every kind of token, whether a comment is the token's own.
comments=$(gh api graphql --paginate \
  -f "owner=${GITHUB_REPOSITORY%/*}" -f "name=${GITHUB_REPOSITORY#*/}" -F "number=$PULL_REQUEST" \
  -f query='query($owner: String!, $name: String!, $number: Int!, $endCursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
      comments(first: 100, after: $endCursor) { nodes { id viewerDidAuthor body } pageInfo { hasNextPage endCursor } }
    } }
  }' \
  --jq '.data.repository.pullRequest.comments.nodes[] | "\(.id) \(.viewerDidAuthor) \(.body | split("\n")[0])"') || give_up

while read -r id own first_line; do
  if [[ $own == true && $first_line == "$marker"* ]]; then
    gh api graphql --silent -f "id=$id" -F "body=@$body" \
      -f query='mutation($id: ID!, $body: String!) { updateIssueComment(input: {id: $id, body: $body}) { clientMutationId } }' || give_up
    exit 0
  fi
done <<<"$comments"
gh api "repos/$GITHUB_REPOSITORY/issues/$PULL_REQUEST/comments" --silent -F "body=@$body" || give_up
