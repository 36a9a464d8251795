on:
  pull_request_target:
    types: [opened, ready_for_review]
    branches: [master]
    paths: ["src/**"]
jobs:
  size:
    runs-on: ubuntu-24.04
    steps:
      - uses: tools/script@v1
        with:
          script: |
            const { data } = await github.rest.pulls.get({ ...context.repo, pull_number: context.issue.number })
            const labels = [data.additions + data.deletions < 30 ? 'size/small' : 'size/large']
            await github.rest.issues.addLabels({ ...context.repo, issue_number: data.number, labels })
