on: workflow_call
jobs:
  report:
    runs-on: ${{ vars.RUNNER || 'ubuntu-slim' }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 2
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          repository: ${{ github.event.pull_request.head.repo.full_name }}
          ref: ${{ github.event.pull_request.head.ref }}
          path: head
          fetch-depth: 0
      - id: app
        env:
          KEY: ${{ secrets.APP_PRIVATE_KEY }}
          GH_TOKEN: ${{ github.token }}
        run: |
          node -e 'require("crypto").createPrivateKey(process.env.KEY)'
          installation=$(gh api "repos/$GITHUB_REPOSITORY/installation" --jq .id)
          echo "token=$(gh api -X POST "app/installations/$installation/access_tokens" --jq .token)" >> "$GITHUB_OUTPUT"
      - uses: ./.github/actions/report
        env:
          GH_TOKEN: ${{ steps.app.outputs.token }}
          MODEL_KEY: ${{ secrets.MODEL_KEY }}
        with:
          words: ${{ vars.PARETOBOT_REPLAY }} ${{ vars.GREETING }}
