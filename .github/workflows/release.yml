name: Release

# Not on a pushed tag: the tag names a commit that only exists once the image does.
on: workflow_dispatch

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
      contents: write # the branch, the tags and the release
      packages: write # the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0 # with the earlier releases' tags
          persist-credentials: false

      - name: Build the wheel
        id: wheel
        run: |
          python3 -m pip wheel --no-deps --wheel-dir dist .
          version=$(basename dist/*.whl | cut -d- -f2)
          if [[ $(git tag --list "v$version") ]]; then
            echo "::error::v$version is already released. Raise __version__ in scopegate/__init__.py."
            exit 1
          fi
          echo "version=$version" >>"$GITHUB_OUTPUT"

      - name: Publish the image
        id: image
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.wheel.outputs.version }}
        run: |
          image=ghcr.io/${GITHUB_REPOSITORY,,}:$VERSION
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

      - name: Push the commit that names the image
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.wheel.outputs.version }}
          IMAGE: ${{ steps.image.outputs.pinned }}
        run: |
          git config user.name 'github-actions[bot]'
          git config user.email '41898282+github-actions[bot]@users.noreply.github.com'
          gh auth setup-git
          refspecs=$(.ci/pin-image "v$VERSION" "$IMAGE")
          xargs git push --atomic origin <<<"$refspecs"

      - name: Create the release
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.wheel.outputs.version }}
        run: gh release create "v$VERSION" dist/*.whl --verify-tag --generate-notes
