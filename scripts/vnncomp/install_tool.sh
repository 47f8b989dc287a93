#!/usr/bin/env bash
# install_tool.sh v1: builds textcert from this checkout. It needs Node 20.17 or later, and a C++ compiler for full speed.
set -euo pipefail
. "$(dirname "$0")/arguments.sh" 1 "$@"

cd "$root"
ONNXRUNTIME_NODE_INSTALL=skip npm ci
node dist/cli/main.js doctor
