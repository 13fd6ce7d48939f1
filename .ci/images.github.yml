# A GitHub Actions workflow that builds both images and tries them. To use it, copy it to .github/workflows/.
name: Images

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  image:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        file: [Containerfile, Containerfile.jvm]
    steps:
      - uses: actions/checkout@v4
      - run: docker build -f native/${{ matrix.file }} -t stichtag:ci .
      - run: native/smoke-test stichtag:ci
