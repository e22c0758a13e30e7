name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

# Two releases at once would race for the major tag.
concurrency: release

jobs:
  test:
    permissions:
      contents: read
    # actionlint does not know the `$/` form. For a workflow, `./` also means this very commit.
    uses: ./.github/workflows/ci.yml # zizmor: ignore[self-repository]

  publish:
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # the tags and the release
      packages: write # the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # with the earlier releases' tags
          persist-credentials: false

      - name: Build the wheel
        run: |
          python3 -m pip wheel --no-deps --wheel-dir dist .
          if [[ ! -f dist/scopegate-${GITHUB_REF_NAME#v}-py3-none-any.whl ]]; then
            echo "::error::The tag differs from __version__ in scopegate/__init__.py."
            exit 1
          fi

      - name: Publish the image
        id: image
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}
          docker build --tag "$image" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker push "$image"
          docker logout ghcr.io
          pinned=$(docker inspect --format '{{index .RepoDigests 0}}' "$image")
          if ! docker pull "$pinned"; then
            echo "::error::Users cannot pull the image. Make the package public, then run this again."
            exit 1
          fi
          echo "pinned=$pinned" >>"$GITHUB_OUTPUT"

      - name: Point the major tag at the image
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ steps.image.outputs.pinned }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          gh auth setup-git
          tags=$(.ci/pin-image "$GITHUB_REF_NAME" "$IMAGE")
          xargs git push --atomic --force origin <<<"$tags"

      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/*.whl --verify-tag --generate-notes
