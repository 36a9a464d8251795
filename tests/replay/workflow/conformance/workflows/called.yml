on:
  workflow_call:
    inputs:
      wanted: {type: boolean}
    outputs:
      verdict: {value: "${{ jobs.unwanted.outputs.verdict }}"}
      word: {value: "${{ jobs.speak.outputs.word }}"}
concurrency: {group: called, queue: max}
jobs:
  unwanted:
    if: inputs.wanted
    runs-on: ubuntu-slim
    outputs:
      verdict: ${{ steps.none.outputs.verdict || 'close' }}
    steps:
      - run: exit 1
  speak:
    needs: unwanted
    if: always()
    runs-on: ubuntu-slim
    outputs:
      word: ${{ case(inputs.wanted, 'yes', 'no') }}
    steps:
      - run: "true"
