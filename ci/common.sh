# shellcheck shell=bash
# Sourced by the scripts in this folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export PATH=$PWD/build/venv/bin:$PATH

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
    "${sudo[@]}" apt-get update -qq
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# The Python packages that the tests and the linters need, in build/venv.
install_python_tools() {
    install_packages python3-venv
    if ! cmp -s ci/requirements.txt build/venv/requirements.txt; then
        python3 -m venv build/venv
        build/venv/bin/pip install --quiet --disable-pip-version-check -r ci/requirements.txt
        cp ci/requirements.txt build/venv/
    fi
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
