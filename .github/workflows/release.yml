# Builds the addon on each platform, and attaches one packed file with all of them to the tag's release.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  prebuild:
    strategy:
      matrix:
        # An addon needs the C library of its build machine or a later one, hence the older Ubuntu.
        os: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Install the CUDA compiler
        if: matrix.os == 'ubuntu-22.04'
        uses: Jimver/cuda-toolkit@v0.2.23
        with:
          cuda: 12.8.1
          method: network
          sub-packages: '["nvcc", "cudart-dev"]'
      - run: npm ci
      - name: Check that the addon loads
        run: node --eval 'require("./build/Release/textcert.node")'
      - run: npm test
      - uses: actions/upload-artifact@v4
        with:
          name: prebuilds-${{ matrix.os }}
          path: prebuilds
          if-no-files-found: error

  pack:
    needs: prebuild
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuilds-*
          path: prebuilds
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - run: npm run build:ts
      - run: npm pack --ignore-scripts
      - run: gh release create "$GITHUB_REF_NAME" textcert-*.tgz --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
