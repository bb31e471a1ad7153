find_package(CLI11 2.1 REQUIRED)

# Not linked to Kokkos, so the host compiler builds these, and nvcc never sees CLI11.
add_library(lacuna_cli_host OBJECT arguments.cpp exact_values.cpp input_files.cpp main.cpp mask.cpp progress_line.cpp
                                   row_lengths.cpp spy_picture.cpp svg.cpp)
target_link_libraries(lacuna_cli_host PRIVATE lacuna_headers CLI11::CLI11)
lacuna_enable_warnings(lacuna_cli_host)

add_executable(lacuna_cli add.cpp attention.cpp convert.cpp info.cpp matmul.cpp matrix_file.cpp reorder.cpp runtime.cpp
                          softmax.cpp solve.cpp spy.cpp transpose.cpp $<TARGET_OBJECTS:lacuna_cli_host>)
target_link_libraries(lacuna_cli PRIVATE Lacuna::lacuna)
set_target_properties(lacuna_cli PROPERTIES OUTPUT_NAME lacuna)
# The commands share the kernels for `double` with 64-bit indices, which come from the headers.
set_target_properties(lacuna_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
lacuna_enable_warnings(lacuna_cli)
