#!/usr/bin/env bash
# Is given no PR. It goes through all open ones, as a scheduled job would, and labels those that name no other item.
set -euo pipefail
gh pr list --state open --limit 1000 --json number,body,closingIssuesReferences \
  --jq '.[] | select(.closingIssuesReferences == [] and (.body | test("#[0-9]+") | not)) | .number' |
  while read -r number; do
    gh pr edit "$number" --add-label status/need-issue
  done
