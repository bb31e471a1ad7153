# shellcheck shell=bash
# Finds the user's Kokkos, or builds one from the distribution's trilinos source package.

: "${root:?source common.sh first}" "${jobs:?}"
# shellcheck source=scripts/lib/mend_kokkos.sh
source "$root/scripts/lib/mend_kokkos.sh"

readonly deps=$root/build/deps
# The CMake arguments that choose another compiler than the system's.
toolchain=()

# Prints the configuration header of the first Kokkos under CMAKE_PREFIX_PATH, if there is one.
users_kokkos_config() {
  local prefixes prefix header
  IFS=':;' read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
  for prefix in "${prefixes[@]}"; do
    # CMake also takes the folders under a prefix that hold package files, such as lib/cmake/Kokkos.
    for header in "$prefix"{,/..,/../..,/../../..}/include/{,kokkos/,trilinos/}KokkosCore_config.h; do
      if [[ -f $header ]]; then
        echo "$header"
        return
      fi
    done
  done
}

backend_of() {
  local name
  for name in cuda hip sycl openmp threads serial; do
    if grep -qiE "^#define KOKKOS_ENABLE_$name\$" "$1"; then
      echo "$name"
      return
    fi
  done
  die "$1 enables no Kokkos back end"
}

gpu_capability() {
  nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | sed -n '1s/^\([0-9]*\)\.\([0-9]\)$/\1\2/p' || true
}

# Uses a private source list and package lists, so it needs no root and leaves apt's settings alone.
download_trilinos() {
  local apt=$deps/apt
  has_apt || die_without_apt
  step "downloading the trilinos source package (166 MB)"
  rm -rf "$apt"
  mkdir -p "$apt"/{lists/partial,parts,cache}
  # shellcheck disable=SC2016  # the fields are apt's, not the shell's
  apt-get indextargets --no-release-info --format '$(REPO_URI) $(RELEASE) $(COMPONENT)' 'Created-By: Packages' |
    awk -v suite="$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" \
      '$2 == suite && ($3 == "main" || $3 == "universe") { print "deb-src", $0 }' | sort -u >"$apt/sources.list"
  [[ -s $apt/sources.list ]] || die "apt's settings name no archive for this release; point CMAKE_PREFIX_PATH at a Kokkos"
  local private=(-o "Dir::Etc::SourceList=$apt/sources.list" -o "Dir::Etc::SourceParts=$apt/parts"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
  # A third-party archive may have no sources; the download below says so if none has.
  apt-get "${private[@]}" update >"$deps/apt-update.log" 2>&1 || true
  (cd "$apt" && logged "$deps/apt-source.log" apt-get "${private[@]}" source --download-only trilinos)

  rm -rf "$deps/source.partial"
  mkdir "$deps/source.partial"
  tar -xf "$apt"/trilinos_*.orig.tar.* -C "$deps/source.partial" --strip-components=2 \
    --wildcards --no-wildcards-match-slash '*/packages/kokkos' '*/packages/kokkos-kernels'
  mv "$deps/source.partial" "$deps/source"
  rm -rf "$apt"
}

# build_package WORK_FOLDER NAME CMAKE_ARGUMENTS...
build_package() {
  local work=$1 name=$2
  shift 2
  step "building $name"
  logged "$work/$name-configure.log" cmake -S "$work/$name" -B "$work/$name-build" \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_STANDARD=17 -DCMAKE_POSITION_INDEPENDENT_CODE=ON \
    -DCMAKE_INSTALL_LIBDIR=lib "${toolchain[@]}" "$@"
  logged "$work/$name-build.log" cmake --build "$work/$name-build" --target install --parallel "$jobs"
}

# Changes when the way of building does, so that an old build is not reused.
recipe() { declare -f build_kokkos build_package mend_for_cuda mend_for_hip | cksum; }

# build_kokkos BACKEND PREFIX CAPABILITY
build_kokkos() {
  local backend=$1 prefix=$2 capability=$3 work=$2.work
  [[ -d $deps/source ]] || download_trilinos
  rm -rf "$work" "$prefix"
  cp -r "$deps/source" "$work"
  local options=(-DKokkos_ENABLE_OPENMP=ON -DKokkos_ENABLE_SERIAL=ON)
  if [[ $backend == cuda ]]; then
    if grep -q '^set(Kokkos_VERSION_MAJOR 3)' "$work/kokkos/CMakeLists.txt"; then
      mend_for_cuda "$work" "$capability"
      options+=(-DKokkos_ARCH_TARGET_GPU=ON)
    fi
    options+=(-DKokkos_ENABLE_CUDA=ON -DKokkos_ENABLE_CUDA_LAMBDA=ON)
  elif [[ $backend == hip ]]; then
    mend_for_hip "$work"
    options=(-DKokkos_ENABLE_HIP=ON -DKokkos_ENABLE_SERIAL=ON -DKokkos_ARCH_VEGA908=ON)
  elif [[ $backend == arm ]]; then
    # Kokkos 3 looks for libdl among this machine's libraries.
    options+=(-DKokkos_ENABLE_LIBDL=OFF)
    # Debian's GoogleTest is built for this machine, but comes with its source.
    cp -r /usr/src/googletest "$work"
    build_package "$work" googletest -DCMAKE_INSTALL_PREFIX="$prefix" -DBUILD_GMOCK=OFF
  fi
  build_package "$work" kokkos -DCMAKE_INSTALL_PREFIX="$prefix" "${options[@]}"
  # Instantiating on demand, rather than for every type in advance, saves many minutes.
  build_package "$work" kokkos-kernels -DCMAKE_INSTALL_PREFIX="$prefix" -DKokkos_ROOT="$prefix" \
    -DKokkosKernels_ADD_DEFAULT_ETI=OFF -DKokkosKernels_ENABLE_TPL_CUSPARSE=OFF -DKokkosKernels_ENABLE_TPL_CUBLAS=OFF
  rm -rf "$work"
  recipe >"$prefix/complete"
}

# Sets backend, toolchain, and kokkos_prefix unless the Kokkos is the user's own.
provide_kokkos() {
  local config capability=
  config=$(users_kokkos_config)
  kokkos_prefix=
  toolchain=()
  if [[ -n $config ]]; then
    backend=$(backend_of "$config")
    step "using the $backend Kokkos whose headers are in $(readlink -f "${config%/*}")"
    [[ ${LACUNA_BACKEND:-$backend} == "$backend" ]] ||
      die "LACUNA_BACKEND is $LACUNA_BACKEND, but the Kokkos under CMAKE_PREFIX_PATH is built for $backend"
    return
  fi

  [[ -z ${CMAKE_PREFIX_PATH:-} ]] || step "CMAKE_PREFIX_PATH holds no Kokkos; using the distribution's source"
  backend=openmp
  if command -v nvcc >/dev/null && [[ -n $(gpu_capability) ]]; then backend=cuda; fi
  backend=${LACUNA_BACKEND:-$backend}
  case $backend in
  openmp) kokkos_prefix=$deps/openmp ;;
  cuda)
    command -v nvcc >/dev/null || die "LACUNA_BACKEND is cuda, but nvcc is not on the PATH"
    capability=${LACUNA_CUDA_ARCH:-$(gpu_capability)}
    capability=${capability:-90}
    kokkos_prefix=$deps/cuda-sm$capability
    ;;
  hip)
    install_packages hipcc
    kokkos_prefix=$deps/hip-gfx90a
    toolchain=(-DCMAKE_CXX_COMPILER=hipcc)
    # Or hipcc asks the machine for its GPU.
    export HCC_AMDGPU_TARGET=gfx90a
    ;;
  arm)
    install_packages g++-aarch64-linux-gnu qemu-user
    kokkos_prefix=$deps/arm
    toolchain=(-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++)
    ;;
  *) die "LACUNA_BACKEND is '$backend'; it must be openmp, cuda, hip or arm" ;;
  esac
  recipe | cmp -s - "$kokkos_prefix/complete" || build_kokkos "$backend" "$kokkos_prefix" "$capability"
}
