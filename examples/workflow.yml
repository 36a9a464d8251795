name: paretobot

on:
  push:
    branches: ["main"]
  pull_request:
    types: [opened, synchronize, reopened, edited] # A change of the base branch is an edit.
  merge_group:
  workflow_call: # From paretobot-weekly.yml.
    inputs:
      stage:
        type: string
    outputs:
      ask-rest:
        value: ${{ jobs.paretobot.outputs.ask-rest }}
    secrets:
      MODEL_KEY:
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
  # The agent runs apart from the job that can write.
  agent:
    if: ${{ !inputs.pr-number && github.event.pull_request.state != 'closed' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions:
      actions: read # The baseline's answers.
      contents: read
      pull-requests: read
    strategy:
      matrix:
        shard: [1]
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - name: Install paretobot
        run: pip install "paretobot @ git+https://github.com/OWNER/paretobot@v0.4.0"
      - name: Fetch the answers that an unchanged agent need not give again
        id: earlier
        env:
          GITHUB_TOKEN: ${{ github.token }}
          INPUT_AGENT_ID: agent # The same as `agent-id` below.
          INPUT_STAGE: ${{ inputs.stage }}
        run: paretobot fetch "$RUNNER_TEMP/earlier-answers.json"
      - name: Prepare the sandbox
        if: steps.earlier.outputs.ask
        run: |
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap fuse-overlayfs strace
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the agent's tools
        if: steps.earlier.outputs.ask
        run: |
          tools="$RUNNER_TEMP/paretobot-tools"
          "$CONDA/bin/conda" create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge \
            act=0.2.87=ha8f183a_0 gh=2.102.0 nodejs=24.16.0
          echo "010afe7b828c1494b4596ac8a7df1a5f6feba7c3bd72fa3b717dbdc6b635832a  $tools/bin/act" | sha256sum --check
          echo "$tools/bin" >> "$GITHUB_PATH"
      # The cache keeps the answers through "Re-run all jobs", which drops this run's artifacts.
      - id: cache
        if: steps.earlier.outputs.ask
        uses: actions/cache/restore@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: ${{ runner.temp }}/paretobot-cache
          key: ${{ steps.earlier.outputs.cache }}-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}${{ inputs.stage }}
          restore-keys: ${{ steps.earlier.outputs.cache }}-${{ matrix.shard }}-
      - name: Run the agent
        id: answers
        if: steps.earlier.outputs.ask
        env:
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
          MODEL: ${{ vars.MODEL }}
          GITHUB_TOKEN: ${{ github.token }} # For paretobot to fetch answers and code. The agent gets a made-up one.
          PARETOBOT_ARTIFACTS: ${{ steps.earlier.outputs.cache }}
          PARETOBOT_SHARD: ${{ matrix.shard }}
          PARETOBOT_SEED: ${{ steps.earlier.outputs.sample-seed }}
          PARETOBOT_FRESH: ${{ steps.earlier.outputs.ask == 'afresh' && 'yes' || '' }}
          PARETOBOT_AGAINST: ${{ steps.earlier.outputs.against }}
        run: |
          paretobot run .paretobot --agent workflow:.github/workflows/triage.yml \
            --secret MODEL_KEY \
            --artifacts "$PARETOBOT_ARTIFACTS" \
            ${PARETOBOT_SEED:+--sample-seed "$PARETOBOT_SEED"} \
            ${PARETOBOT_AGAINST:+--against "$PARETOBOT_AGAINST"} \
            --reuse "$RUNNER_TEMP/earlier-answers.json" --cache-dir "$RUNNER_TEMP/paretobot-cache" \
            --shard "$PARETOBOT_SHARD/1" --out "$RUNNER_TEMP/proposals-$PARETOBOT_SHARD.jsonl" ${PARETOBOT_FRESH:+--fresh}
      - if: ${{ always() && steps.cache.outputs.cache-primary-key }} # A run that failed or was cancelled has still paid for its answers.
        uses: actions/cache/save@cdf6c1fa76f9f475f3d7449005a359c84ca0f306 # v5.0.3
        with:
          path: ${{ runner.temp }}/paretobot-cache
          key: ${{ steps.cache.outputs.cache-primary-key }}
      - if: ${{ always() && steps.answers.outputs.answers-name }} # For later runs of this version of the agent.
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        continue-on-error: true
        with:
          name: ${{ steps.answers.outputs.answers-name }}
          path: ${{ runner.temp }}/paretobot-answers/${{ steps.answers.outputs.answers-name }}
          overwrite: true
      - if: ${{ !cancelled() && steps.earlier.outputs.ask }} # A run that stops early fails, so that a re-run asks the rest.
        uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6.0.0
        with:
          name: proposals-${{ matrix.shard }}
          path: ${{ runner.temp }}/proposals-${{ matrix.shard }}.jsonl
          overwrite: true

  paretobot:
    needs: agent
    # Also after the agent failed or was cancelled: a skipped job would count as passed.
    if: ${{ always() && !github.event.pull_request.merged }}
    outputs:
      ask-rest: ${{ steps.paretobot.outputs.ask-rest }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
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
      - uses: OWNER/paretobot@v0.4.0 # zizmor: ignore[unpinned-uses]
        id: paretobot
        with:
          proposals: paretobot-proposals/*.jsonl
          agent-status: ${{ needs.agent.result }}
          stage: ${{ inputs.stage }}
          agent-id: agent # A copy of this file for a second agent needs another.
          benchmark: ".paretobot"
          pr-number: ${{ inputs.pr-number }}
