#!/usr/bin/env bash
# The GitHub Action's scan. Inputs arrive in the environment and are never evaluated.
set -euo pipefail

scratch=$(mktemp -d "$RUNNER_TEMP/ecsaudit.XXXXXX")
markdown=$scratch/report.md
html=$scratch/ecsaudit.html
json=$scratch/ecsaudit.json

in_workspace() {
  case $1 in
    /* | [A-Za-z]:*) printf '%s' "$1" ;;
    *) printf '%s' "$GITHUB_WORKSPACE/$1" ;;
  esac
}

binary=${INPUT_BINARY:-}
if [[ -z $binary ]]; then
  binary=$scratch/ecsaudit
  go -C "$GITHUB_ACTION_PATH" build -trimpath -o "$binary" ./cmd/ecsaudit
elif [[ $binary == */* ]]; then
  binary=$(in_workspace "$binary")
fi

sarif=$(in_workspace "${INPUT_SARIF_FILE:-ecsaudit.sarif}")
if [[ $sarif == *[$'\n\r']* ]]; then
  echo "::error title=ecsaudit::sarif-file must be one line"
  exit 2
fi
mkdir -p "$(dirname "$sarif")"

arguments=(scan --format table --format github --format "sarif=$sarif" --format "markdown=$markdown")
arguments+=(--format "html=$html" --format "json=$json")
add_flag() {
  if [[ -n $2 ]]; then arguments+=("$1=$2"); fi
}
add_lines() {
  local line
  while read -r line; do
    line=${line%$'\r'}
    if [[ -n $line ]]; then arguments+=("$line"); fi
  done <<<"$1"
}
add_flag --source "${INPUT_SOURCE:-}"
add_flag --fail-on "${INPUT_FAIL_ON:-}"
add_flag --baseline "${INPUT_BASELINE:-}"
add_flag --category "${INPUT_CATEGORY:-}"
add_lines "${INPUT_ARGS:-}"
arguments+=(--)
add_lines "${INPUT_PATH:-}"

code=0
"$binary" "${arguments[@]}" || code=$?

complete=false
if [[ -f $markdown ]]; then
  cat "$markdown" >>"$GITHUB_STEP_SUMMARY"
  printf 'sarif-file=%s\nmarkdown-file=%s\nhtml-file=%s\njson-file=%s\n' "$sarif" "$markdown" "$html" "$json" >>"$GITHUB_OUTPUT"
  if ((code <= 1)); then complete=true; fi
else
  echo "### ⚠️ ecsaudit audited nothing; the step's log says why" >>"$GITHUB_STEP_SUMMARY"
fi
printf 'exit-code=%s\ncomplete=%s\n' "$code" "$complete" >>"$GITHUB_OUTPUT"
exit "$code"
