# Each line that reaches /tmp/seen is one thing that act, left to itself, does differently from GitHub.
on: pull_request_target
concurrency: {group: triage, queue: max}
permissions: {copilot-requests: none}
env:
  KEY: ${{ secrets.MODEL_KEY }}
jobs:
  greet:
    if: github.event.number < 0
    runs-on: ubuntu-latest
    container: node
    outputs:
      verdict: ${{ steps.none.outputs.verdict }}
    steps:
      - run: exit 1
  skipped:
    if: false
    runs-on: ubuntu-latest
    outputs:
      verdict: ${{ steps.none.outputs.verdict }}
    steps:
      - run: exit 1
  first:
    runs-on: ${{ format('ubuntu-{0}', 'slim') }}
    cache-mode: none
    environment: {name: triage, deployment: false}
    outputs:
      text: ${{ steps.text.outputs.text }}
    steps:
      - id: text
        run: |
          touch /tmp/left
          echo 'text=$''{{ secrets.MODEL_KEY }}' >> "$GITHUB_OUTPUT"
  call:
    uses: $/.github/workflows/called.yml
    with: {wanted: false}
  report:
    needs: [greet, skipped, first, call]
    if: always() && needs.skipped.outputs.verdict == ''
    runs-on: ubuntu-latest
    env:
      TEXT: Text ${{ needs.first.outputs.text }}
    steps:
      - uses: $/.github/actions/greet
      - run: (sleep 0.3; touch /tmp/late) > /dev/null 2>&1 &
      - if: ${{ !env.ACT }}
        env:
          COPY: ${{ env.TEXT }}
        run: |
          exec >> /tmp/seen
          echo "job_env=$TEXT"
          echo "job_env_in_step_env=$COPY"
          echo "TEXT=changed" >> "$GITHUB_ENV"
      - env:
          COPY: ${{ env.TEXT }}
        run: |
          exec >> /tmp/seen
          echo "changed_env=$COPY"
          echo 'skipped_output=${{ needs.skipped.outputs.verdict }}${{ needs['skipped'].outputs['verdict'] }}'
          echo 'called_outputs=${{ needs.call.outputs.verdict }}/${{ needs.call.outputs.word }}'
          echo 'case=${{ case(false, 'a', contains('x,y', ','), case(true, 0, 1), 'c') }}'
          echo "actor=${{ github.triggering_actor == github.actor }} ${{ github.actor_id == github.event.sender.id }}"
          echo "repository_id=$([ "$GITHUB_REPOSITORY_ID" = ${{ github.event.repository.id }} ] && echo set)"
          echo "workflow=${{ github.workflow }} ${{ contains(github.workflow_ref, '/triage.yml@refs/heads/') }}"
          echo "tmp=$(ls /tmp/left 2> /dev/null)"
          for _ in $(seq 50); do [ -e /tmp/late ] || sleep 0.1; done
          echo "background=$(ls /tmp/late)"
      - run: |
          exec >> /tmp/seen
          echo "secret=$(printf %s '${{ secrets.MODEL_KEY }}' "${{ env.KEY }}" | wc -c)"
          echo "secret_on_disk=$(grep -rlF -- "$KEY" "$RUNNER_TEMP/.." | wc -l)"
      - shell: python3 {0}
        run: print("python_secret=" + str(len("${{ secrets.MODEL_KEY }}")), file=open("/tmp/seen", "a"))
      - env:
          GH_TOKEN: ${{ github.token }}
        run: gh api "repos/$GITHUB_REPOSITORY/issues/${{ github.event.number }}/comments" -F body=@/tmp/seen
