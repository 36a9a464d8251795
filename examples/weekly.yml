# Renews the baseline before its artifact expires, and fails if the agent has got worse with no change to it.
# It asks the agent about a sample of 100 PRs, and about the rest only if their answers have moved.
# The schedule has a file of its own because GitHub disables a whole file that has one, in a public
# repository that has been idle for 60 days.
name: paretobot weekly

on:
  schedule:
    - cron: "17 4 * * 1"

permissions: {}

jobs:
  renew:
    permissions: # A called workflow may ask for no more than these.
      actions: read
      contents: read
      pull-requests: write
    uses: ./.github/workflows/paretobot.yml # zizmor: ignore[self-repository] It is this repository's own.
    secrets:
      OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
