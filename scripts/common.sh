# shellcheck shell=bash
# Shared by the scripts beside it, which it moves to the top of the checkout.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
checkout=$PWD

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. Make sure that it has what these Debian packages hold: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes --no-install-recommends "${missing[@]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkg-config openmpi-bin libopenmpi-dev libpetsc-real-dev \
    libopenblas-dev libmetis-dev libhdf5-openmpi-dev libhwy-dev libhwloc-dev ocl-icd-opencl-dev \
    opencl-clhpp-headers libcli11-dev libtomlplusplus-dev libfmt-dev nlohmann-json3-dev libpugixml-dev \
    libembree-dev libnetcdf-mpi-dev zlib1g-dev liblz4-dev liblzma-dev pybind11-dev python3-dev \
    python3-matplotlib python3-h5py python3-scipy gmsh
}

build_jobs() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"; }

# build PRESET FOLDER [CMAKE OPTION]...
build() {
  cmake --preset "$1" --log-level=WARNING "${@:3}"
  cmake --build "$2" --parallel "$(build_jobs)"
}

fail() {
  echo "$*" >&2
  exit 1
}

# Moves to a temporary folder, which goes when the script ends.
enter_scratch() {
  scratch=$(mktemp -d)
  trap 'cd "$checkout" && rm -rf "$scratch"' EXIT
  cd "$scratch"
}

# prints TEXT COMMAND...: the command must succeed and print the text, however it breaks its lines.
prints() {
  local output
  output=$("${@:2}" 2>&1) || fail "${*:2} failed: $output"
  [[ $(tr -s '[:space:]' ' ' <<<"$output") == *"$1"* ]] || fail "${*:2} did not print \"$1\": $output"
}

# refuses TEXT COMMAND...: likewise, but the command must fail.
refuses() { prints "$1" negated "${@:2}"; }
negated() { ! "$@"; }
