on: pull_request_target
jobs:
  decide:
    runs-on: ubuntu-latest
    outputs:
      file: ${{ steps.files.outputs.result }}
    steps:
      - id: files
        uses: actions/github-script@v8
        with:
          result-encoding: string
          script: |
            const { data } = await github.rest.pulls.listFiles({ ...context.repo, pull_number: context.issue.number })
            return data.length === 1 ? data[0].filename : ''
  close:
    needs: decide
    if: needs.decide.outputs.file != ''
    runs-on: ubuntu-latest
    steps:
      - uses: superbrothers/close-pull-request@v3
        with:
          comment: Only ${{ needs.decide.outputs.file }} changes.
