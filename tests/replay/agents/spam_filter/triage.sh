#!/usr/bin/env bash
# Greets a PR, and closes it if the model takes it for spam or if one of the rules applies.
set -euo pipefail
source lib/rules.sh

pull=$(gh api "repos/$GH_REPO/pulls/$PR_NUMBER")
title=$(jq -r .title <<<"$pull")
author=$(jq -r .user.login <<<"$pull")
gh api --silent "repos/$GH_REPO/issues/$PR_NUMBER/comments" -f body="Thank you."

# Without --fail, curl takes an error for a reply. The rating is then 0.
request=$(jq -n --arg model "${FIRST_PASS_MODEL:-$SECRET_MODEL}" --arg title "$title" \
  '{model: $model, messages: [{role: "user", content: $title}]}')
reply=$(curl -s -H "Authorization: Bearer $OPENAI_API_KEY" -d "$request" \
  "$OPENAI_BASE_URL/chat/completions")
rating=$(jq -r '.choices[0].message.content // 0' <<<"$reply")

has_word() { [[ $title == *"$1"* ]]; }
is_listed() { [[ $'\n'$(<"$1")$'\n' == *$'\n'$author$'\n'* ]]; }

is_unwanted() {
  ((rating > PASS_THRESHOLD)) && return
  has_word "$BANNED_WORD" && return
  has_word "$(python3 -BS -c 'from checks.wording import BANNED_WORD; print(BANNED_WORD)')" && return
  is_listed .github/blocklist.txt && return
  is_listed lists/spammers.txt && return
  # A test adds its own rules here.
  return 1
}

if is_unwanted; then
  gh api --silent -X PATCH "repos/$GH_REPO/pulls/$PR_NUMBER" -f state=closed
fi
