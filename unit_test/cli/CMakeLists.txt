lacuna_add_tests(cli attention_command_test.cpp blas_commands_test.cpp commands_test.cpp formats_test.cpp
                 limits_test.cpp progress_test.cpp readme_test.cpp reorder_test.cpp solve_test.cpp
                 spy_test.cpp usage_test.cpp)
add_dependencies(lacuna_test_cli lacuna_cli)

# The README's program, exactly as it stands there.
file(READ "${PROJECT_SOURCE_DIR}/README.md" readme)
string(REGEX MATCH "```cpp\n([^`]*)```" readme "${readme}")
file(CONFIGURE OUTPUT readme_example.cpp CONTENT "@CMAKE_MATCH_1@" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md")
add_executable(lacuna_readme_example "${CMAKE_CURRENT_BINARY_DIR}/readme_example.cpp")
target_link_libraries(lacuna_readme_example PRIVATE Lacuna::lacuna)
set_target_properties(lacuna_readme_example PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(lacuna_test_cli lacuna_readme_example)

if(LACUNA_ENABLE_FULL_TESTS AND Python3_Interpreter_FOUND)
  add_test(NAME scipy COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/compare_with_scipy.py"
                              $<TARGET_FILE:lacuna_cli>)
  set_tests_properties(scipy PROPERTIES LABELS "blas;integration" SKIP_RETURN_CODE 77)
  if(LACUNA_ENABLE_LIBARCHIVE)
    add_test(NAME numpy COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/exchange_with_numpy.py"
                                $<TARGET_FILE:lacuna_cli>)
    set_tests_properties(numpy PROPERTIES LABELS "io;integration" SKIP_RETURN_CODE 77)
  endif()
endif()
