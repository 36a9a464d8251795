# The Action, from this checkout, checks the track-record agent on the demo's synthetic benchmark.
name: self

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 4 * * 1"

permissions: {}

jobs:
  paretobot:
    runs-on: ubuntu-latest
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
