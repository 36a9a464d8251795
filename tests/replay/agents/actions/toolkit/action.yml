name: Use the toolkit
description: Runs the body of an async function that is given the toolkit's `core`, `artifact` and `cache`.
inputs:
  script:
    description: The function's body
runs:
  using: node20
  main: index.mjs
