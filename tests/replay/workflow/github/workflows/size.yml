on:
  pull_request_target:
    types: [opened, ready_for_review]
    branches: [master]
    paths: ["src/**"]
jobs:
  size:
    runs-on: ubuntu-24.04
    steps:
      - uses: pascalgn/size-label-action@v0.5.5
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        with:
          sizes: '{"0": "small", "30": "large"}'
