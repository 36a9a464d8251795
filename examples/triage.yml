# Asks the agent about each new PR, and does what [automate] in paretobot.toml allows.
# It holds secrets and can write, also for a fork's PR. Never check out, install or run the PR's code here.
name: paretobot triage

on:
  pull_request_target: # zizmor: ignore[dangerous-triggers] It runs only the default branch's code.
    types: [opened, ready_for_review]

permissions: {}

concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number }}
  cancel-in-progress: false

jobs:
  triage:
    # The control group is left to people, so the agent need not be asked about it.
    if: ${{ !github.event.pull_request.draft && !endsWith(github.event.number, '0') }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read # The baseline, which must prove the agent.
      contents: read
      issues: read # The issues that the PR links.
      pull-requests: write # The labels, the comment and the close.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          ref: "main"
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - name: Install paretobot
        run: pip install "paretobot @ git+https://github.com/OWNER/paretobot@v0.4.0"
      - name: Triage
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GITHUB_TOKEN: ${{ github.token }} # paretobot does not pass this on to the agent.
          PARETOBOT_PR: ${{ github.repository }}#${{ github.event.number }}
        run: |
          paretobot triage "$PARETOBOT_PR" --apply --benchmark .paretobot \
            --prompt paretobot-prompt.md.j2 \
            --agent openai:MODEL
