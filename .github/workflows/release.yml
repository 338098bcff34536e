# Turns a version tag into a draft release. It uploads to no registry, and has not been run yet; see docs/contributing/releasing.md.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: The tag is the manifests' version
        run: |
          version=$(cargo xtask version)
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but the manifests say $version"
            exit 1
          fi

  tests:
    needs: version
    uses: ./.github/workflows/tests.yml

  packages:
    needs: version
    uses: ./.github/workflows/packages.yml

  draft:
    needs: [tests, packages]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          path: release
          merge-multiple: true
      - name: Fill in the Homebrew formula
        run: |
          repository="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          checksum=$(curl -fsSL "$repository/archive/refs/tags/$GITHUB_REF_NAME.tar.gz" | sha256sum | cut -d ' ' -f 1)
          sed -e 1d -e "s|https://example.invalid/OWNER/REPOSITORY|$repository|" -e "s|0\{64\}|$checksum|" \
            packaging/homebrew/pr-tracker.rb >release/pr-tracker.rb
      - name: Create the draft
        working-directory: release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- * >../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./* ../SHA256SUMS
