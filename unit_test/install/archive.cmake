# This build, packed by CPack and unpacked elsewhere.

include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

get_filename_component(cmake_bin "${CMAKE_COMMAND}" DIRECTORY)
run("${cmake_bin}/cpack" --config "${BUILD}/CPackConfig.cmake" -C "${CONFIG}" -B packed
    -D CPACK_PACKAGE_FILE_NAME=lacuna)
file(ARCHIVE_EXTRACT INPUT "${WORK}/packed/lacuna.tar.gz" DESTINATION "${WORK}/else where")
file(REMOVE_RECURSE "${WORK}/packed")
set(prefix "${WORK}/else where/lacuna")

file(GLOB_RECURSE package_files "${prefix}/*.cmake")
foreach(file IN LISTS package_files)
  file(READ "${file}" text)
  string(FIND "${text}" "${LACUNA}" in_source)
  string(FIND "${text}" "${BUILD}" in_build)
  if(NOT in_source EQUAL -1 OR NOT in_build EQUAL -1)
    message(FATAL_ERROR "${file} names the folder that Lacuna was built in or from")
  endif()
endforeach()

build_and_run_consumer(-DWAY=find_package "-DLacuna_ROOT=${prefix}" "-DWITH_COMPILED_KERNELS=${WITH_COMPILED_KERNELS}")
if(WITH_COMPILED_KERNELS)
  run("${WORK}/consumer/every_family")
endif()
if(WITH_CLI)
  run("${prefix}/bin/lacuna" info written.mtx)
endif()

run("${CMAKE_COMMAND}" -S "${prefix}/share/lacuna/example" -B example -G "${GENERATOR}" -C "${SETTINGS}"
    "-DLacuna_ROOT=${prefix}")
run("${CMAKE_COMMAND}" --build example --target lacuna_example_log_sum_exp)
run("${WORK}/example/lacuna_example_log_sum_exp")
