# A tag such as v0.1.0 builds and publishes. Run by hand, it only builds and tries the builds.
# docs/install.md lists what the repository needs for this.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  SERVER_NAME: io.github.${{ github.repository_owner }}/bookwheel

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: The tag names the crate's version
        if: github.event_name == 'push'
        run: |
          id=$(cargo pkgid --package bookwheel)
          test "v${id##*[#@]}" = "$GITHUB_REF_NAME"
      - run: cargo test --locked --workspace

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
      # The TLS library would need an assembler on Windows.
      AWS_LC_SYS_PREBUILT_NASM: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Mark the wheel as this server's, for the MCP registry
        run: |
          printf '\n<!-- mcp-name: %s -->\n' "$SERVER_NAME" >> README.md
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2_28"
          args: --release --locked --out wheels
      - name: Install the wheel, and try it
        run: |
          python -m pip install wheels/*.whl
          mkdir "$RUNNER_TEMP/notes"
          cd "$RUNNER_TEMP"
          printf 'item,cost\nkettle,20\n' > notes/prices.csv
          bookwheel index --folder notes
          bookwheel search kettle --folder notes | grep doc://notes/prices.csv
          bookwheel install cursor --folder notes
          bookwheel doctor --folder notes
      - name: Archive the wheel's program
        run: |
          name=bookwheel-$TARGET
          python -m zipfile --extract wheels/*.whl unpacked
          mkdir "$name" archives
          install unpacked/*.data/scripts/bookwheel* "$name"
          cp LICENSE-* README.md "$name"
          format=gztar
          if [[ $RUNNER_OS == Windows ]]; then format=zip; fi
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' \
            "archives/$name" "$format" . "$name"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            wheels
            archives

  github:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        working-directory: archives
        run: |
          sha256sum bookwheel-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*

  pypi:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - uses: pypa/gh-action-pypi-publish@release/v1
        with:
          packages-dir: wheels

  crates:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v5
      - env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
        run: cargo publish --locked --workspace

  mcp-registry:
    needs: pypi
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - name: Fill in the name, repository and version
        run: |
          jq --arg name "$SERVER_NAME" --arg version "${GITHUB_REF_NAME#v}" \
            --arg url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            '.name = $name | .repository = {url: $url, source: "github"}
              | .version = $version | .packages[].version = $version' \
            server.json > "$RUNNER_TEMP/server.json"
      - env:
          GH_TOKEN: ${{ github.token }}
        working-directory: ${{ runner.temp }}
        run: |
          gh release download --repo modelcontextprotocol/registry \
            --pattern mcp-publisher_linux_amd64.tar.gz --output - | tar xz mcp-publisher
          ./mcp-publisher login github-oidc
          ./mcp-publisher publish
