# A shared library with no optional part, moved after it was installed.

include("${CMAKE_CURRENT_LIST_DIR}/steps.cmake")

build("${LACUNA}" lacuna -DBUILD_SHARED_LIBS=ON -DLACUNA_INSTANTIATE= ${without_extras})
run("${CMAKE_COMMAND}" --install lacuna --prefix first)
file(REMOVE_RECURSE "${WORK}/lacuna")
file(RENAME "${WORK}/first" "${WORK}/second")
build_and_run_consumer(-DWAY=find_package "-DLacuna_ROOT=${WORK}/second" ${without_extras})
