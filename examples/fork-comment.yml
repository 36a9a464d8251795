# Posts the comment that a fork's or Dependabot's read-only run cannot.
name: paretobot comment

on:
  workflow_run: # zizmor: ignore[dangerous-triggers] It checks out and runs nothing from the PR.
    workflows: [paretobot]
    types: [completed]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      startsWith(github.event.workflow_run.head_branch, 'dependabot/'))
    runs-on: ubuntu-latest
    permissions:
      actions: read # The PR's and the baseline's artifacts.
      contents: read
      pull-requests: write # The comment.
    steps:
      - uses: OWNER/paretobot@v0.1.0 # zizmor: ignore[unpinned-uses]
