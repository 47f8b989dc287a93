#!/usr/bin/env bash
# run_instance.sh v1 CATEGORY NETWORK PROPERTY RESULTS_FILE TIMEOUT: writes the verdict, and any witness, to RESULTS_FILE.
set -euo pipefail
. "$(dirname "$0")/arguments.sh" 6 "$@"

node "$root/dist/cli/main.js" vnnlib --timeout "$6" -- "$3" "$4" > "$5" || echo error > "$5"
