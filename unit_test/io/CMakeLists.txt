lacuna_add_tests(io gzip_test.cpp matrix_market_test.cpp number_test.cpp output_file_test.cpp)
