name: paretobot
description: Scores a PR-triage agent on your repository's own history, and comments with a per-action Pareto verdict.
branding:
  icon: git-pull-request
  color: blue

inputs:
  proposals:
    description: The agent's proposals files, one path or glob a line. Give this or `agent`.
  agent-status:
    description: How the step or job that wrote `proposals` ended. After `failure` or `cancelled`, no baseline is made.
    default: ${{ job.status }}
  agent:
    description: An agent for the Action to run, `openai:MODEL` or `builtin:NAME`.
  prompt:
    description: For an `openai:` agent, a Jinja template over the task.
  settings:
    description: For an `openai:` agent, request fields, one `NAME=VALUE` a line.
  jobs:
    description: How many calls `agent` makes at once. Without it, as many as the endpoint bears.
  repeats:
    description: How many times `agent` answers each task. The majority is scored.
    default: "1"
  max-cost:
    description: The cost in USD at which one run of `agent` stops. Only the requests under way can pass it. A run that it stops fails, and keeps its answers for the next.
  benchmark:
    description: The benchmark folder.
    default: .paretobot
  agent-id:
    description: The agent's name. Each name has its own baseline and comment. Without it, the proposals' subject, else `agent`.
  baseline:
    description: A result file to compare with, instead of the base branch's artifact.
  fail-on:
    description: What fails the step, `confirmed`, `any` or `never`.
    default: confirmed
  stop-early:
    description: >-
      Stop asking once the score has clearly fallen, and fail. `auto` does so unless `fail-on` is `never`, `app` unless
      the App's `fail-on` is, and `never` asks every PR.
    default: auto
  comment:
    description: When to comment, `always`, `changes` or `never`. With `changes`, an `unchanged` verdict that passes only updates an existing comment.
    default: always
  template:
    description: A Jinja template for the comment.
  pr-number:
    description: On a manual run, compare this PR's stored result again.
  stage:
    description: On a scheduled run of the agent's own job, `sample` or `rest`. With `sample`, `proposals` may answer only the weekly sample.
  github-token:
    description: The token for GitHub's REST API.
    default: ${{ github.token }}

outputs:
  verdict:
    description: "`improved`, `regressed`, `unchanged`, `not_comparable`, `no_baseline`, `not_evaluated` or `error`."
  assessment:
    description: "`better`, `no_real_change`, `overfit`, `trade` or `worse`; empty where two results of one benchmark were not compared."
  confirmed:
    description: "`true` when the verdict is beyond noise, else `false`."
  regressed-actions:
    description: The actions that regressed, separated by commas.
  improved-actions:
    description: The actions that improved, separated by commas.
  macro-precision:
    description: From 0 to 1, or empty.
  macro-recall:
    description: From 0 to 1, or empty.
  coverage:
    description: From 0 to 1, or empty.
  ask-rest:
    description: "`true` when the `sample` stage stored no baseline, so that the `rest` stage must run."
  result-path:
    description: This run's `result.json`, from the workspace.
  comment-url:
    description: The comment, if one was posted.
  artifact-name:
    description: The name that this run's artifact must have.
  answers-name:
    description: The name of the artifact with `agent`'s answers, if the baseline lacked any.
  artifact-path:
    description: The folder that this run's artifact holds.

runs:
  using: docker
  image: Dockerfile
