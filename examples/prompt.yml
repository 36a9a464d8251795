name: paretobot

on:
  push:
    branches: ["main"]
  pull_request:
    types: [opened, synchronize, reopened, edited] # A change of the base branch is an edit.
  merge_group:
  workflow_call: # From paretobot-weekly.yml.
    secrets:
      OPENAI_API_KEY:
        required: false
  workflow_dispatch:
    inputs:
      pr-number:
        description: Compare this PR's stored result again. Leave it empty to score the chosen branch.

permissions: {}

concurrency:
  # The group holds this file's path, so that a copy for a second agent does not cancel this one.
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number || github.run_id }}
  # An edit of the title or the text waits for the run in progress, and then gates that run's answers again.
  cancel-in-progress: ${{ !(github.event.action == 'edited' && !github.event.changes.base) }}

jobs:
  paretobot:
    if: ${{ !github.event.pull_request.merged }}
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      actions: read # The baseline's artifact.
      contents: read
      pull-requests: write # The comment. GitHub makes this read-only for forks.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      # The cache keeps the answers through "Re-run all jobs", which drops this run's artifacts.
      - if: github.run_attempt > 1
        uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: ${{ runner.temp }}/paretobot-answers
          key: paretobot-run-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: paretobot-run-${{ github.run_id }}-
      - uses: OWNER/paretobot@v0.4.0 # zizmor: ignore[unpinned-uses]
        id: paretobot
        with:
          agent: "openai:MODEL"
          prompt: "paretobot-prompt.md.j2"
          agent-id: agent # A copy of this file for a second agent needs another.
          benchmark: ".paretobot"
          pr-number: ${{ inputs.pr-number }}
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ always() && steps.paretobot.outputs.answers-name }}
        uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: ${{ runner.temp }}/paretobot-answers
          key: paretobot-run-${{ github.run_id }}-${{ github.run_attempt }}
