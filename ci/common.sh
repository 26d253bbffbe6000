# shellcheck shell=bash
# Sourced by the scripts in this folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH=$PWD/build/venv/bin:$PATH
mkdir -p build/logs

# Scripts that run at the same time install in turn.
locked() { flock --close build/logs/install.lock "$@"; }

# Installs those of these Debian or Ubuntu packages that are missing.
install_packages() {
    local package missing=() sudo=()
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *' installed' ]] || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get here; make sure that you have: ${missing[*]}" >&2
        return 0
    fi
    ((EUID == 0)) || sudo=(sudo)
    echo "Installing ${missing[*]}" >&2
    locked "${sudo[@]}" apt-get update -qq
    locked "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The Python packages that the tests and the linters need, in build/venv.
install_python_tools() {
    install_packages python3-venv
    if ! cmp -s ci/requirements.txt build/venv/requirements.txt; then
        locked python3 -m venv build/venv
        locked build/venv/bin/pip install --quiet --disable-pip-version-check -r ci/requirements.txt
        cp ci/requirements.txt build/venv/
    fi
}

# The parser with which build/kassay reduces C++. It works without, and then says so.
install_parser() {
    [[ ! -e build/share/kassay/parsers ]] || return 0
    install_packages python3-pip
    locked python3 -m pip install --quiet --disable-pip-version-check --target build/share/kassay/parsers \
        tree-sitter tree-sitter-cuda || echo "The C++ parser could not be installed." >&2
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
    install_packages g++ cmake ninja-build ccache pkg-config libeigen3-dev libyaml-cpp-dev libgit2-dev libcli11-dev \
        libfmt-dev nlohmann-json3-dev libxxhash-dev libsqlite3-dev libffi-dev libre2-dev libbenchmark-dev \
        libgtest-dev libgmock-dev
    local options=(--log-level=WARNING)
    if [[ ! -e $1/CMakeCache.txt ]]; then
        options+=(-G Ninja "-DCMAKE_CXX_COMPILER_LAUNCHER=$(command -v ccache || true)")
    fi
    cmake -S . -B "$1" "${options[@]}" "${@:2}"
}

declare -A started=()

stop_started() {
    local process
    for process in "${started[@]}"; do
        kill -- "-$process" 2>/dev/null || true
    done
}

# start NAME COMMAND...: runs it in the background, in a process group that ends with this script.
start() {
    trap stop_started EXIT
    echo "Started $1; its output is in build/logs/$1.log"
    set -m
    "${@:2}" </dev/null >"build/logs/$1.log" 2>&1 &
    set +m
    started[$1]=$!
}

# finish NAME...: waits for each, prints its output, and fails if any did.
finish() {
    local name failed=()
    for name in "$@"; do
        wait "${started[$name]}" || failed+=("$name")
        unset "started[$name]"
        echo "== $name"
        cat "build/logs/$name.log"
    done
    if ((${#failed[@]} > 0)); then
        echo "Failed: ${failed[*]}" >&2
        return 1
    fi
}
