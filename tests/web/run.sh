#!/usr/bin/env bash
# Runs the tests of `stoker web`. Usage: tests/web/run.sh [PLAYWRIGHT OPTION...]
# BUILD is CMake's folder, and OUTPUT the one that holds bin/. Both are the release build's unless they are set.
set -euo pipefail
cd "$(dirname "$0")/../.."
export BUILD=${BUILD:-$PWD/build/release} OUTPUT=${OUTPUT:-$PWD/build} PYTHON=${PYTHON:-python3}
export CHROMIUM=${CHROMIUM:-$(command -v chromium || true)}

if [[ -z $CHROMIUM || ! -x node_modules/.bin/playwright ]]; then
  echo "These tests need Chromium and Playwright, which scripts/setup test provides." >&2
  [[ -n ${CI:-} ]] || exit 77
  exit 1
fi
exec node_modules/.bin/playwright test --config tests/web "$@"
