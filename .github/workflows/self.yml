# The Action, from this checkout, checks the track-record agent on the demo's synthetic benchmark.
name: self

on:
  push:
    branches: [main]
  pull_request:
    types: [opened, synchronize, reopened, edited] # A change of the base branch is an edit.
  workflow_call: # From paretobot-weekly.yml.
  workflow_dispatch:

permissions: {}

concurrency:
  group: ${{ github.workflow_ref }}-${{ github.event.pull_request.number || github.run_id }}
  # An edit of the title or the text waits for the run in progress, and then gates that run's answers again.
  cancel-in-progress: ${{ !(github.event.action == 'edited' && !github.event.changes.base) }}

jobs:
  paretobot:
    if: ${{ !github.event.pull_request.merged }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read # The baseline's artifact.
      contents: read
      pull-requests: write # The comment.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - run: pipx run --spec . paretobot demo
      - uses: ./ # zizmor: ignore[self-repository] The checkout is what is being tested.
        with:
          agent: builtin:track-record
          benchmark: paretobot-demo/benchmark
