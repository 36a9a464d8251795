name: paretobot

on:
  push:
    branches: ["main"]
  pull_request:
    types: [opened, synchronize, reopened, edited] # A change of the base branch is an edit.
  merge_group:
  workflow_call: # From paretobot-weekly.yml.
  workflow_dispatch:
    inputs:
      pr-number:
        description: Compare this PR's stored result again. Leave it empty to score the chosen branch.

permissions: {}

concurrency:
  group: paretobot-${{ github.event.pull_request.number || github.run_id }}
  # An edit of the title or the text waits for the run in progress, and then gates that run's answers again.
  cancel-in-progress: ${{ !(github.event.action == 'edited' && !github.event.changes.base) }}

env:
  # The weekly run and a manual run of the baseline ask afresh, and so see a model's drift.
  PARETOBOT_FRESH: >-
    ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' &&
    github.ref == 'refs/heads/main') && 'yes' || '' }}

jobs:
  # The agent runs apart from the job that can write.
  agent:
    # An edit that keeps the base needs no new answers, unless someone asks for the run again.
    if: >-
      !inputs.pr-number &&
      (github.event.action != 'edited' || github.event.changes.base || github.run_attempt > 1)
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - name: Install paretobot and the agent's dependencies
        run: |
          pip install "paretobot @ git+https://github.com/OWNER/paretobot@v0.2.0"
          if [ -f requirements.txt ]; then pip install -r requirements.txt; fi
      # A baseline that was asked afresh begins an epoch. Answers from an earlier one may be another model's.
      - id: epoch
        if: ${{ !env.PARETOBOT_FRESH }}
        uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: paretobot-out/*/run.json
          key: paretobot-epoch-${{ github.run_id }}
          restore-keys: paretobot-epoch-
          lookup-only: true
      - id: answers
        uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        env:
          EPOCH: ${{ env.PARETOBOT_FRESH && format('paretobot-epoch-{0}', github.run_id) || steps.epoch.outputs.cache-matched-key }}
        with:
          path: ${{ runner.temp }}/paretobot-cache
          key: paretobot-${{ matrix.shard }}-${{ env.EPOCH }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: paretobot-${{ matrix.shard }}-${{ env.EPOCH }}-
      - name: Run the agent
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          PARETOBOT_SHARD: ${{ matrix.shard }}
        run: |
          paretobot run .paretobot --agent openai:MODEL \
            --prompt paretobot-prompt.md.j2 \
            --shard "$PARETOBOT_SHARD/4" --cache-dir "$RUNNER_TEMP/paretobot-cache" \
            --out "$RUNNER_TEMP/proposals-$PARETOBOT_SHARD.jsonl" ${PARETOBOT_FRESH:+--fresh}
      - if: ${{ always() && steps.answers.outputs.cache-primary-key }} # A run that failed or was cancelled has still paid for its answers.
        uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: ${{ runner.temp }}/paretobot-cache
          key: ${{ steps.answers.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: proposals-${{ matrix.shard }}
          path: ${{ runner.temp }}/proposals-${{ matrix.shard }}.jsonl
          overwrite: true

  paretobot:
    needs: agent
    if: ${{ always() }} # Also after the agent failed or was cancelled: a skipped job would count as passed.
    runs-on: ubuntu-latest
    permissions:
      actions: read # The baseline's artifact.
      contents: read
      pull-requests: write # The comment. GitHub makes this read-only for forks.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7.0.0
        with:
          pattern: proposals-*
          path: paretobot-proposals
          merge-multiple: true
      - uses: OWNER/paretobot@v0.2.0 # zizmor: ignore[unpinned-uses]
        id: paretobot
        with:
          proposals: paretobot-proposals/*.jsonl
          agent-status: ${{ needs.agent.result }}
          benchmark: ".paretobot"
          pr-number: ${{ inputs.pr-number }}
      - name: Begin an epoch of answers # Only the cache's key matters.
        if: ${{ !cancelled() && env.PARETOBOT_FRESH && steps.paretobot.outputs.result-path }}
        uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: paretobot-out/*/run.json
          key: paretobot-epoch-${{ github.run_id }}
