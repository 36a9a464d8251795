on: pull_request_target
jobs:
  decide:
    runs-on: ubuntu-latest
    outputs:
      file: ${{ steps.files.outputs.result }}
    steps:
      - id: files
        uses: tools/script@v1
        with:
          script: |
            const { data } = await github.rest.pulls.listFiles({ ...context.repo, pull_number: context.issue.number })
            return data.length === 1 ? data[0].filename : ''
  close:
    needs: decide
    if: needs.decide.outputs.file != ''
    runs-on: ubuntu-latest
    steps:
      - uses: tools/script@v1
        env:
          COMMENT: Only ${{ needs.decide.outputs.file }} changes.
        with:
          script: |
            const { number } = context.issue
            await github.rest.issues.createComment({ ...context.repo, issue_number: number, body: process.env.COMMENT })
            await github.rest.pulls.update({ ...context.repo, pull_number: number, state: 'closed' })
