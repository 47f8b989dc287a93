#!/usr/bin/env bash
# prepare_instance.sh v1 CATEGORY NETWORK PROPERTY: textcert needs no preparation, so this only checks that it is built.
set -euo pipefail
. "$(dirname "$0")/arguments.sh" 4 "$@"

node "$root/dist/cli/main.js" --version
