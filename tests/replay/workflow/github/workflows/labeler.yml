on:
  pull_request_target:
    types: [opened, ready_for_review]
jobs:
  label:
    runs-on: ubuntu-latest
    steps:
      - uses: tools/labeler@v1
