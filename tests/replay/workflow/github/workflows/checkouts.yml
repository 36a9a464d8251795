on:
  pull_request:
    types: [opened, ready_for_review]
jobs:
  call:
    uses: ./.github/workflows/called.yml
    secrets: inherit
