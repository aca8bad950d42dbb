# Usage: check.sh RUNNER... -- ARGUMENT...
# Fails unless each runner passes its check, with no word from a validation layer.
set -eu
runners=()
while [ "$1" != -- ]; do
  runners+=("$1")
  shift
done
shift
for runner in "${runners[@]}"; do
  output=$($runner --check "$@")
  echo "$output"
  [[ $output == *"check: passed"* && $output != *Validation* ]] || exit 1
done
