#!/bin/sh
# An interestingness test for cvise, shrinkray and the like. In any folder, with EXT as in repro.EXT:
#   FOLDER/interesting.sh --kernel > kernel.EXT
#   cvise FOLDER/interesting.sh kernel.EXT
# It exits 0 if kernel.EXT, with the rest of the program as it is, shows the fault and is still valid.
# It takes run.sh's variables. GOOD_COMPILER may name a compiler that must pass, in place of run.sh's control.
# A candidate may loop for ever, so its program is ended after LIMIT seconds (10 for host C++, and else 120).
here=$(cd "$(dirname "$0")" && pwd) || exit 2
program=$(cd "$here" && echo repro.*)
driver='The rest only calls the kernel'
if [ "$1" = --kernel ]; then
  exec sed "/$driver/,\$d" "$here/$program"
fi
copy=$(mktemp -d) || exit 2
trap 'rm -rf "$copy"' EXIT
trap 'exit 2' HUP INT TERM
cp -R "$here/." "$copy" || exit 2
{ cat "kernel.${program#repro.}" && echo && sed -n "/$driver/,\$p" "$here/$program"; } >"$copy/$program" || exit 2

[ "$program" = repro.cpp ] && LIMIT=${LIMIT:-10}
export RUNNER="timeout --foreground -s KILL ${LIMIT:-120} $RUNNER"
sh "$copy/run.sh" --no-control >/dev/null 2>&1
[ $? -eq 1 ] || exit 1

compile_only=$(grep -l 'PASS: it compiles' "$here/run.sh" "$here/$program")
if [ "$program" = repro.cpp ] && [ -z "$compile_only" ]; then
  export ASAN_OPTIONS=detect_leaks=0 EXTRA_FLAGS="$EXTRA_FLAGS -DGUARD=0 -Werror=uninitialized -Werror=return-type \
-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  # A variable that is never set may hold the right value by luck.
  if "${GOOD_COMPILER:-${CXX:-c++}}" -ftrivial-auto-var-init=pattern -fsyntax-only -xc++ /dev/null 2>/dev/null; then
    EXTRA_FLAGS="$EXTRA_FLAGS -ftrivial-auto-var-init=pattern"
  fi
fi
if [ -n "$GOOD_COMPILER" ]; then
  CXX=$GOOD_COMPILER NVCC=$GOOD_COMPILER PYTHON=$GOOD_COMPILER sh "$copy/run.sh" --no-control >/dev/null 2>&1 || exit 1
elif grep -q '== control' "$here/run.sh"; then
  sh "$copy/run.sh" 2>&1 | sed '/^== fault/,$d' | tail -n 1 | grep -qx 'exit status 0'
elif [ -z "$compile_only" ]; then
  echo 'Nothing can tell a wrong kernel from a wrong compiler here: set GOOD_COMPILER.' >&2
  exit 2
fi
