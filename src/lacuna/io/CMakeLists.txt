# No source here sees Kokkos, so the host compiler builds them once for every back end.
add_library(
  lacuna_io
  detail/byte_source.cpp
  detail/limits.cpp
  detail/line_reader.cpp
  detail/matrix_market/header.cpp
  detail/matrix_market/reader.cpp
  detail/matrix_market/writer.cpp
  detail/matrix_reader.cpp
  detail/number.cpp
  detail/output_file.cpp
  detail/quote.cpp
  detail/text_writer.cpp)
target_link_libraries(lacuna_io PUBLIC lacuna_headers)
set_target_properties(lacuna_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
lacuna_enable_warnings(lacuna_io)

if(LACUNA_ENABLE_ZLIB)
  target_sources(lacuna_io PRIVATE detail/gzip_decoder.cpp detail/gzip_encoder.cpp)
  target_link_libraries(lacuna_io PRIVATE ZLIB::ZLIB)
else()
  target_sources(lacuna_io PRIVATE detail/gzip_missing.cpp)
endif()
