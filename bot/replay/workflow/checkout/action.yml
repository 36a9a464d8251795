# This stands in for actions/checkout, and starts from the folder that is already laid.
name: Checkout
description: Checks out a commit from the replay.
inputs:
  repository: {description: The repository, default: ""}
  ref: {description: A branch or a commit, default: ""}
  path: {description: The folder within the workspace, default: ""}
  fetch-depth: {description: "The number of commits, or 0 for all", default: "1"}
  submodules: {description: Whether to check out submodules, default: "false"}
  allow-unsafe-pr-checkout: {description: Whether pull_request_target may check out a fork's code, default: "false"}
outputs:
  ref: {description: The ref, value: "${{ steps.checkout.outputs.ref }}"}
  commit: {description: The commit, value: "${{ steps.checkout.outputs.commit }}"}
runs:
  using: composite
  steps:
    - id: checkout
      shell: bash
      env:
        CHECKOUT_REPOSITORY: ${{ inputs.repository || github.repository }}
        CHECKOUT_REF: ${{ inputs.ref }}
        CHECKOUT_PATH: ${{ inputs.path }}
        CHECKOUT_DEPTH: ${{ inputs.fetch-depth }}
        CHECKOUT_SUBMODULES: ${{ inputs.submodules }}
        CHECKOUT_FORK: ${{ github.event.pull_request.head.repo.full_name }}
        CHECKOUT_BASE: ${{ github.event.pull_request.base.sha }}
        CHECKOUT_HEAD: ${{ github.event.pull_request.head.sha }}
        CHECKOUT_ALLOW_UNSAFE: ${{ inputs.allow-unsafe-pr-checkout }}
      run: |
        # Like the real action, keep a fork's code out of a workflow that has the repository's secrets.
        if [[ $GITHUB_EVENT_NAME = pull_request_target && $CHECKOUT_FORK != "$GITHUB_REPOSITORY" ]] &&
          [[ $CHECKOUT_ALLOW_UNSAFE != [Tt][Rr][Uu][Ee] ]] &&
          [[ $CHECKOUT_REPOSITORY = "$CHECKOUT_FORK" || $CHECKOUT_REF = "$CHECKOUT_HEAD" ||
            $CHECKOUT_REF =~ ^refs/pull/[0-9]+/(head|merge)$ ]]; then
          echo "::error::actions/checkout refuses a fork's code under pull_request_target, here as on GitHub." \
            "Check out the base instead, or set allow-unsafe-pr-checkout: true if the job never runs that code."
          exit 1
        fi
        mkdir -p "$GITHUB_WORKSPACE/$CHECKOUT_PATH"
        cd "$GITHUB_WORKSPACE/$CHECKOUT_PATH"
        find . -mindepth 1 -maxdepth 1 -exec rm -rf {} +
        ref=$CHECKOUT_REF
        is_ours=true
        if [ "$CHECKOUT_REPOSITORY" = "$GITHUB_REPOSITORY" ]; then
          ref=${ref:-$GITHUB_REF}
        elif [ "$CHECKOUT_REPOSITORY" = "$CHECKOUT_FORK" ]; then
          # Forks are not replayed, but the repository holds each PR's head.
          [[ $ref =~ ^[0-9a-f]{40}$ ]] || ref=refs/pull/$PARETOBOT_PR/head
        else
          is_ours=false
        fi
        if $is_ours; then
          cp -pPR "$PARETOBOT_FOLDER/." .
        else
          git init --quiet
          git remote add origin "$GITHUB_SERVER_URL/$CHECKOUT_REPOSITORY"
        fi
        echo "ref=$ref" >> "$GITHUB_OUTPUT"
        # A benchmark without code has only the own files.
        if $is_ours && [ ! -e .git/shallow ] && [ -z "$CHECKOUT_REF" ]; then exit; fi
        case $is_ours:$CHECKOUT_DEPTH:${ref#refs/heads/} in
          "true:1:$GITHUB_BASE_REF" | "true:1:$CHECKOUT_BASE") ;;
          *)
            if [ "$CHECKOUT_DEPTH" = 0 ]; then
              git fetch --quiet --depth=2147483647 origin "${ref:-HEAD}" '+refs/heads/*:refs/remotes/origin/*'
            else
              git fetch --quiet --depth="$CHECKOUT_DEPTH" origin "${ref:-HEAD}"
            fi
            if git show-ref --quiet --verify "refs/remotes/origin/${ref#refs/heads/}"; then
              git checkout --quiet --force -B "${ref#refs/heads/}" FETCH_HEAD
            else
              git checkout --quiet --force --detach FETCH_HEAD
            fi
        esac
        case $CHECKOUT_SUBMODULES in
          true) git submodule update --init ;;
          recursive) git submodule update --init --recursive ;;
        esac
        echo "commit=$(git rev-parse HEAD)" >> "$GITHUB_OUTPUT"
