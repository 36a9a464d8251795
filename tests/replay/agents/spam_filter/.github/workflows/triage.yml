on:
  pull_request_target:
    types: [opened, ready_for_review]
jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - run: ./triage.sh
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          PR_NUMBER: ${{ github.event.number }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          OPENAI_BASE_URL: ${{ vars.OPENAI_BASE_URL }}
          SECRET_MODEL: ${{ secrets.SECRET_MODEL }}
          FIRST_PASS_MODEL: ${{ vars.FIRST_PASS_MODEL }}
          PASS_THRESHOLD: ${{ vars.PASS_THRESHOLD }}
