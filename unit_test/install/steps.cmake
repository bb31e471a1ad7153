# What the install tests share. Each starts in an empty folder, WORK.

file(REMOVE_RECURSE "${WORK}")
file(MAKE_DIRECTORY "${WORK}")
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)

# A user of the library alone has none of these.
set(without_extras "")
foreach(package ZLIB CLI11 GTest benchmark LibArchive)
  list(APPEND without_extras "-DCMAKE_DISABLE_FIND_PACKAGE_${package}=ON")
endforeach()

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${WORK}" COMMAND_ERROR_IS_FATAL ANY)
endfunction()

function(build source binary)
  run("${CMAKE_COMMAND}" -S "${source}" -B "${binary}" -G "${GENERATOR}" -C "${SETTINGS}" --no-warn-unused-cli
      -DCMAKE_BUILD_TYPE=None ${ARGN})
  run("${CMAKE_COMMAND}" --build "${binary}" --parallel ${cores})
endfunction()

function(build_and_run_consumer)
  build("${LACUNA}/unit_test/install/consumer" consumer ${ARGN})
  run("${WORK}/consumer/consumer")
endfunction()
