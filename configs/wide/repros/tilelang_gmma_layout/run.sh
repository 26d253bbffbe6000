#!/bin/sh
# Exits 1 while the fault is there, 0 when it is gone, and 2 when it could not try.
PYTHON=${PYTHON:-python3}
case $PYTHON in [!/]*/*) PYTHON=$PWD/$PYTHON ;; esac
cd "$(dirname "$0")" || exit 2
work=$(mktemp -d) || exit 2
trap 'rm -rf "$work"' EXIT
log=$work/log
export LC_ALL=C TMPDIR="$work"
export TILELANG_DISABLE_CACHE=1 TILELANG_CACHE_DIR="$work"  # No stale kernel.
attempt() {
  $RUNNER "$PYTHON" -B -u repro.py "$@"
}

if [ "$1" != --no-control ]; then
  printf '%s\n' '== control: threads = 64'
  attempt control 2>&1
fi
printf '%s\n' '== fault: threads = 128'
attempt >"$log" 2>&1
status=$?
cat "$log"
echo "exit status $status"
if [ "$status" -eq 0 ] && grep -q PASS: "$log"; then exit 0; fi
if grep -qF -e 'Not a canonical GMMA_MN layout: stride<' "$log"; then exit 1; fi
exit 2
