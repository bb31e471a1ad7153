# shellcheck shell=bash
# Configures and builds Lacuna under build/.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=scripts/lib/kokkos.sh
source "$root/scripts/lib/kokkos.sh"

# shellcheck disable=SC2034,SC2054 # For the scripts that source this one.
readonly sanitizer_options=(-DCMAKE_BUILD_TYPE=None -DLACUNA_INSTANTIATE=
  "-DCMAKE_CXX_FLAGS=-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")
# Some tests ask for more memory than there is, and expect an exception.
# shellcheck disable=SC2034
readonly asan_options=allocator_may_return_null=1

# Installs what is missing, and sets backend.
set_up() {
  install_packages g++ make cmake ninja-build ccache zlib1g-dev libarchive-dev libcli11-dev \
    libgtest-dev libbenchmark-dev liblapack-dev
  command -v cmake >/dev/null || die_without_apt
  provide_kokkos
}

# configure VARIANT CMAKE_ARGUMENTS...: sets build to build/<backend>, or to build/<backend>-VARIANT.
configure() {
  build=${LACUNA_BUILD_ROOT:-$root/build}/$backend${1:+-$1}
  shift
  local options=(-DLACUNA_ENABLE_TESTS=ON -DLACUNA_ENABLE_BENCHMARKS=ON -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    -DLACUNA_ENABLE_ZLIB=ON "-DLACUNA_ENABLE_LIBARCHIVE=${LACUNA_ENABLE_LIBARCHIVE:-ON}" -DLACUNA_ENABLE_CLI=ON
    "-DLACUNA_WARNINGS_AS_ERRORS=${LACUNA_WARNINGS_AS_ERRORS:-OFF}" "-DLACUNA_ENABLE_CUB=${LACUNA_ENABLE_CUB:-ON}")
  if command -v ninja >/dev/null; then options+=(-G Ninja); fi
  if [[ -n $kokkos_prefix ]]; then
    options+=("-DKokkos_ROOT=$kokkos_prefix" "-DKokkosKernels_ROOT=$kokkos_prefix")
    # This CPU's vector instructions. A Kokkos of the user's own brings its architecture flags along.
    options+=("-DCMAKE_CXX_FLAGS=${CXXFLAGS:--march=native}")
  fi
  # With CUDA, Kokkos takes the launcher's place to swap in nvcc.
  if [[ $backend != cuda ]] && command -v ccache >/dev/null; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  # The system's libraries and -march=native are not for another toolchain.
  if ((${#toolchain[@]})); then
    options+=("${toolchain[@]}" "-DGTest_ROOT=$kokkos_prefix" "-DCMAKE_CXX_FLAGS=${CXXFLAGS:-}"
      -DLACUNA_ENABLE_{ZLIB,LIBARCHIVE,CLI,BENCHMARKS}"=OFF")
  fi
  options+=("$@")

  # CMake's cache would hold on to a Kokkos or a compiler that is no longer the one wanted.
  local wanted="${options[*]} ${CMAKE_PREFIX_PATH:-} ${CXX:-}"
  if [[ ! -f $build/configured || $(<"$build/configured") != "$wanted" ]]; then
    step "configuring ${build#"$root"/}"
    rm -rf "$build/configured" "$build/CMakeCache.txt"
    logged "$build/configure.log" cmake -S "$root" -B "$build" "${options[@]}"
    echo "$wanted" >"$build/configured"
  fi
}

# build_targets TARGET...
build_targets() {
  step "building $*"
  cmake --build "$build" --parallel "$jobs" --target "$@" >&2
}

# Timings need threads that stay on their cores.
pin_threads() {
  export OMP_PROC_BIND=${OMP_PROC_BIND:-spread} OMP_PLACES=${OMP_PLACES:-threads}
}
