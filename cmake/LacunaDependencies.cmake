# A parent project's Kokkos targets are reused: two copies of Kokkos in one program misbehave.
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
  if(Kokkos_VERSION VERSION_LESS 3.4.1)
    message(FATAL_ERROR "Lacuna needs Kokkos 3.4.01 or later; ${Kokkos_DIR} holds ${Kokkos_VERSION}")
  endif()
endif()
if(NOT TARGET Kokkos::kokkoskernels)
  find_package(KokkosKernels REQUIRED)
endif()

if(LACUNA_ENABLE_ZLIB)
  find_package(ZLIB REQUIRED)
endif()
