# Posts the comment that a fork's or Dependabot's read-only run cannot, and obeys `/paretobot` commands.
# Require the `paretobot` job of the other workflow, never one of these: they are often skipped.
name: paretobot comment

on:
  workflow_run: # zizmor: ignore[dangerous-triggers] It checks out and runs nothing from the PR.
    workflows: [paretobot]
    types: [completed]
  issue_comment:
    types: [created]

permissions: {}

jobs:
  comment:
    if: >-
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      startsWith(github.event.workflow_run.head_branch, 'dependabot/'))
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: read # The PR's and the baseline's artifacts.
      contents: read
      pull-requests: write # The comment.
    steps:
      - uses: OWNER/paretobot@v0.4.0 # zizmor: ignore[unpinned-uses]

  slash-command:
    if: github.event.issue.pull_request && contains(github.event.comment.body, '/paretobot')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      actions: write # Runs the PR's failed check again. Only people with write access are obeyed.
      contents: read
      pull-requests: write # The comment, and the record of an acceptance.
    steps:
      - uses: OWNER/paretobot@v0.4.0 # zizmor: ignore[unpinned-uses]
