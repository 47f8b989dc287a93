# Sourced by the other scripts, with the number of arguments that they take and then those arguments.
if [ "${2:-}" != v1 ] || [ $# -ne $(($1 + 1)) ]; then
  sed -n '2s/^# /Usage: /p' "$0" >&2
  exit 1
fi
root=$(cd "$(dirname "$0")/../.." && pwd)
