#!/usr/bin/env bash
# Codex's own sandbox is off, since it runs inside paretobot's.
exec codex exec --skip-git-repo-check --sandbox danger-full-access --model scripted \
  -c model_provider=scripted \
  -c "model_providers.scripted={name='scripted', base_url='$OPENAI_BASE_URL', wire_api='responses'}" \
  -c allow_login_shell=false \
  "Triage pull request $PR_NUMBER." </dev/null
