name: Report
description: Comments with what the three checkouts hold.
inputs:
  words: {description: Words to add}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        test -f base/.github/labeler.yml -a -f head/.github/labeler.yml
        test "$(git rev-parse HEAD)" = "$GITHUB_SHA"
        commits="$(git -C base log -1 --format=%ct) $(git -C head log -1 --format=%ct) $(git -C head rev-list --count HEAD)"
        merge="$(git log -1 --format=%ct HEAD^2) $(git diff --name-only HEAD^ HEAD | wc -l)"
        body="$commits $merge ${{ inputs.words }} ${#MODEL_KEY} ${GH_TOKEN:0:4}"
        gh api "repos/$GITHUB_REPOSITORY/issues/${{ github.event.number }}/comments" -f body="$body"
