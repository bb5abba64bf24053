name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, windows-latest, macos-latest, macos-26-intel]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - uses: dtolnay/rust-toolchain@1.100.1
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
      - run: scripts/package dist
        if: runner.os != 'Linux'
      # A program needs the glibc that it was linked against, so Linux builds in a container with version 2.28.
      - run: >-
          docker run --rm --user "$(id -u)" --env CARGO_HOME=/tmp/cargo --env CARGO_TARGET_DIR=/tmp/target
          --volume "$(rustc --print sysroot):/opt/rust:ro" --volume "$PWD:/source" --workdir /source
          "quay.io/pypa/manylinux_2_28_$(uname -m)"
          bash -c 'PATH=/opt/rust/bin:$PATH scripts/package dist'
        if: runner.os == 'Linux'
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --manifest-path python/Cargo.toml --out dist
          manylinux: 2_28
          rust-toolchain: 1.100.1
      - run: python -m pip install dist/*.whl && scripts/try-install boxbase
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
