#!/usr/bin/env bash
# Closes a PR that has the title of another one.
set -euo pipefail
title=$(gh pr view "$1" --json title --jq .title)
others=$(gh pr list --state all --search "\"${title//\"/}\" in:title" --limit 100 --json number,title,state |
  jq -r --arg title "$title" --argjson own "$1" '
    map(select(.number != $own and (.title | ascii_downcase) == ($title | ascii_downcase)))
    | sort_by(.number) | map("#\(.number) (\(.state))") | join(", ")')
if [ -n "$others" ]; then
  gh pr close "$1" --comment "Duplicate of $others"
else
  gh pr comment "$1" --body "No other PR is called: $title"
fi
