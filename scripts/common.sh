# shellcheck shell=bash
# What the scripts share: installing packages and building. Nothing here writes to standard output.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build=$root/build

# GCC 16 and CMake 4.4 are not among them, since Debian 12 has older ones.
# shellcheck disable=SC2034
build_packages=(ninja-build ccache pkg-config libtbb-dev libeigen3-dev libhdf5-dev libcli11-dev libfmt-dev
  libfast-float-dev libdragonbox-dev libxxhash-dev libisal-dev libutf8proc-dev libedit-dev libpng-dev libzstd-dev liblzf-dev
  nlohmann-json3-dev libcctz-dev tzdata)

# shellcheck disable=SC2034 # the scripts that read this file use it
test_packages=(libboost-test-dev python3 zstd)
# shellcheck disable=SC2034
test_options=(-DCMAKE_REQUIRE_FIND_PACKAGE_Boost=ON -DCMAKE_REQUIRE_FIND_PACKAGE_Python3=ON)

# What the benchmark suite cannot do without.
# shellcheck disable=SC2034
bench_packages=(python=3.13 numpy scipy polars matplotlib-base)

say() { printf '%s\n' "$*" >&2; }

# install_packages DEBIAN_PACKAGE...
install_packages() {
  if ! command -v dpkg-query >/dev/null || ! command -v apt-get >/dev/null; then
    [ -f "$build/build.ninja" ] || say "This is not Debian. Make sure that you have the equivalents of: $*"
    return
  fi
  local missing=() package sudo=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f ' ${db:Status-Status}' "$package" 2>/dev/null) == *" installed"* ]] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null || { say "As root, run: apt-get install ${missing[*]}"; exit 1; }
    sudo=(sudo)
  fi
  say "Installing ${missing[*]}"
  "${sudo[@]}" apt-get update -qq >&2 </dev/null
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# build FOLDER TARGET CMAKE_OPTION...: silent when there is nothing to do. One build runs in a folder at a time.
build() {
  local folder=$1 target=$2
  shift 2
  mkdir -p "$folder"
  (
    flock 9
    if [ $# -gt 0 ] || [ ! -f "$folder/build.ninja" ]; then
      cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING "$@" >&2
    fi
    # A compiler needs up to 1 GB.
    local jobs gigabytes
    jobs=$(nproc)
    gigabytes=$(awk '/^MemTotal/ { print int($2 / 1048576) + 1 }' /proc/meminfo)
    ninja -C "$folder" -j "$((jobs < gigabytes ? jobs : gigabytes))" "$target" |
      { grep -vE --line-buffered '^ninja: (Entering|no work)|Re-checking globbed' >&2 || true; }
  ) 9>"$folder/.lock" </dev/null
}

# from_conda_forge COMMAND FOLDER PACKAGE...
from_conda_forge() {
  local tool
  tool=$(command -v micromamba || command -v mamba || command -v conda) || {
    say "This needs micromamba, mamba or conda, to install ${*:3} from conda-forge."
    say "To get one: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    exit 1
  }
  say "Installing ${*:3} under $2"
  "$tool" "$1" -y -q -p "$2" --override-channels -c conda-forge "${@:3}" >&2 </dev/null
}

# conda_environment FOLDER PACKAGE...: made again when the list changes.
conda_environment() {
  [ "$(cat "$1/.packages" 2>/dev/null)" != "${*:2}" ] || return 0
  rm -rf "$1"
  from_conda_forge create "$@" && printf '%s\n' "${*:2}" >"$1/.packages"
}

# conda_extras FOLDER PACKAGE...: adds those that can be had on this machine.
conda_extras() {
  [ "$(cat "$1/.extras" 2>/dev/null)" != "${*:2}" ] || return 0
  local package
  from_conda_forge install "$@" ||
    for package in "${@:2}"; do from_conda_forge install "$1" "$package" || say "Going on without $package."; done
  printf '%s\n' "${*:2}" >"$1/.extras"
}

# Sets SPARK_HOME. Spark's jars hold Hadoop's too.
install_spark() {
  install_packages default-jdk-headless && conda_environment "$build/spark" python=3.14 pyspark=4.1.2 &&
    export SPARK_HOME=$build/spark/lib/python3.14/site-packages/pyspark
}
