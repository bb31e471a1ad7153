# shellcheck shell=bash
# Progress messages and system packages, for every script.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
readonly root
jobs=${LACUNA_JOBS:-$(getconf _NPROCESSORS_ONLN)}
export root jobs

step() { printf '[%3ds] %s\n' "$SECONDS" "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# logged LOG COMMAND...: runs a noisy command, and shows the end of its output only if it fails.
logged() {
  local log=$1
  shift
  mkdir -p "$(dirname "$log")"
  "$@" >"$log" 2>&1 || {
    tail -n 30 "$log" >&2
    die "'$1' failed; the whole output is in $log"
  }
}

has_apt() { command -v apt-get >/dev/null; }

die_without_apt() {
  echo "Install g++, CMake 3.20+, zlib, libarchive, CLI11, GoogleTest, Google Benchmark, Kokkos and Kokkos Kernels (3.4.01+)," >&2
  echo "then run this again with CMAKE_PREFIX_PATH naming the folders they are installed in." >&2
  exit 1
}

# Installs those of the named Debian packages that are missing. Without apt or root they may still come
# from elsewhere, so CMake is left to report what it lacks.
install_packages() {
  has_apt || return 0
  local package missing=() sudo=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! { command -v sudo && { sudo -n true || sudo -v; }; } >/dev/null 2>&1; then
      step "cannot install without root; going on without: ${missing[*]}"
      return
    fi
    sudo=(sudo)
  fi
  step "installing ${missing[*]}"
  mkdir -p "$root/build"
  # One unreachable third-party source must not stop an install that does not need it.
  "${sudo[@]}" apt-get update >"$root/build/apt-update.log" 2>&1 || true
  # Another script may be installing at the same time.
  logged "$root/build/apt-install.log" "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -o DPkg::Lock::Timeout=600 install -y --no-install-recommends "${missing[@]}"
}

readonly python_tools=$root/build/python-tools

# Installs into python_tools, a virtual environment. pip leaves alone what is there already.
install_python_packages() {
  install_packages python3-venv
  [[ -x $python_tools/bin/pip ]] || python3 -m venv "$python_tools"
  logged "$root/build/pip.log" "$python_tools/bin/pip" install "$@"
}

# Prints the comment at the top of the script, and exits.
show_usage_if_asked() {
  [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit 0
}
