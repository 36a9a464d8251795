name: Label by paths
description: Adds each label of .github/labeler.yml that has a pattern which matches a changed file.
inputs:
  token:
    description: The token for GitHub's API
    default: ${{ github.token }}
runs:
  using: node20
  main: index.mjs
