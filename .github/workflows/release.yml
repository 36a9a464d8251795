# Publishes both images to this repository's own container registry, so that users can skip the build.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  publish:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write # The images.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Build and push
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
          label="org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          docker build --label "$label" -t "$image" .
          docker build --label "$label" -t "$image-server" --build-arg FLAVOR=server .
          test "$(docker run --rm "$image" --version)" = "paretobot, version ${GITHUB_REF_NAME#v}"
          docker login "${image%%/*}" -u "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"
          docker push "$image-server"
