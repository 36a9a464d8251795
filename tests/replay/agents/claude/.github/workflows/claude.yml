# One job reports on the PR's head. The next gets that report as an artifact, and has Claude Code close the PR with it.
on: pull_request_target
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - env:
          GH_TOKEN: ${{ github.token }}
          FORK: ${{ github.event.pull_request.head.repo.clone_url }}
        run: |
          gh pr checkout ${{ github.event.number }}
          git fetch "$FORK" "$GITHUB_HEAD_REF"
          echo "checked out: $(git log -1 --format=%s)" > report.txt
          echo "in the fork: $(git log -1 --format=%s FETCH_HEAD)" >> report.txt
      - uses: tools/toolkit@v1
        with:
          script: |
            await cache.saveCache(["report.txt"], "report");
            if (!cache.isFeatureAvailable() || (await cache.restoreCache(["report.txt"], "report"))) {
              core.setFailed("The cache should be there, and empty.");
            }
            await artifact.uploadArtifact("report", ["report.txt"], ".");
  decide:
    needs: report
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - id: app
        uses: tools/toolkit@v1
        with:
          script: |
            const found = await artifact.getArtifact("report");
            const expectedHash = found.artifact.digest;
            const { digestMismatch } = await artifact.downloadArtifact(found.artifact.id, { expectedHash });
            if (digestMismatch) core.setFailed("The artifact's digest is wrong.");
            const headers = { Authorization: `Bearer ${await core.getIDToken("claude-code-github-action")}` };
            const exchange = "https://api.anthropic.com/api/github/github-app-token-exchange";
            core.setOutput("token", (await (await fetch(exchange, { method: "POST", headers })).json()).token);
      - run: curl -fsSL https://claude.ai/install.sh | bash
      - env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
          GH_TOKEN: ${{ steps.app.outputs.token }}
        run: ~/.local/bin/claude --print "/triage ${{ github.event.number }}" < /dev/null
