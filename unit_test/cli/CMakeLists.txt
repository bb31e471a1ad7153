lacuna_add_tests(cli commands_test.cpp usage_test.cpp)
add_dependencies(lacuna_test_cli lacuna_cli)
