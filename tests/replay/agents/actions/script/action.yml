name: Run a script
description: Runs the body of an async function that is given `github` and `context`, and outputs what it returns.
inputs:
  script:
    description: The function's body
  token:
    description: The token for GitHub's API
    default: ${{ github.token }}
outputs:
  result:
    description: What the function returned
runs:
  using: node20
  main: index.mjs
