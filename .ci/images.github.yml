# A GitHub Actions workflow that builds both images and tries them, and runs the integration tests on the native
# executable. To use it, copy it to .github/workflows/.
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

  native-integration-tests:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: mandrel
          java-version: "25"
      - run: ./mvnw -B -ntp package -Dquick -Dnative
      - run: mv target/stichtag-*-runner "$RUNNER_TEMP/stichtag"
      - run: native/integration-tests "$RUNNER_TEMP/stichtag"
