# No source here sees Kokkos, so the host compiler builds them once for every back end.
add_library(lacuna_io detail/quote.cpp)
target_link_libraries(lacuna_io PUBLIC lacuna_headers)
set_target_properties(lacuna_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
lacuna_enable_warnings(lacuna_io)
