# Publishes both images, for amd64 and arm64, to this repository's own container registry,
# so that users can skip the build.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  build:
    strategy:
      matrix:
        include:
          - { arch: amd64, runner: ubuntu-24.04 }
          - { arch: arm64, runner: ubuntu-24.04-arm }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    permissions:
      contents: read
      packages: write # The images.
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false
      - name: Build, try and push this architecture's images
        env:
          ARCH: ${{ matrix.arch }}
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
          label="org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          docker build --label "$label" --build-arg PRECOMPILE=true -t "$image-$ARCH" .
          docker build --label "$label" --build-arg PRECOMPILE=true -t "$image-server-$ARCH" --build-arg FLAVOR=server .
          test "$(docker run --rm "$image-$ARCH" --version)" = "paretobot, version ${GITHUB_REF_NAME#v}"
          docker run --rm "$image-$ARCH" demo
          docker login "${image%%/*}" -u "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image-$ARCH"
          docker push "$image-server-$ARCH"

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      packages: write # The tags that users name.
    steps:
      - name: Put both architectures under one tag
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
          docker login "${image%%/*}" -u "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          for tag in "$image" "$image-server"; do
            docker buildx imagetools create --tag "$tag" "$tag-amd64" "$tag-arm64"
          done
