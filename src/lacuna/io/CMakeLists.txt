# No source here sees Kokkos, so the host compiler builds them once for every back end.
add_library(
  lacuna_io
  detail/delimited.cpp
  detail/edge_format.cpp
  detail/edge_list.cpp
  detail/gzip.cpp
  detail/input.cpp
  detail/layout.cpp
  detail/matrix_market.cpp
  detail/matrix_reader.cpp
  detail/matrix_writer.cpp
  detail/npy.cpp
  detail/npz.cpp
  detail/numpy_array.cpp
  detail/output.cpp
  detail/smtx.cpp
  detail/table.cpp
  detail/text.cpp
  detail/text_writer.cpp)
target_link_libraries(lacuna_io PUBLIC lacuna_headers PRIVATE $<$<PLATFORM_ID:Darwin>:iconv>)
set_target_properties(lacuna_io PROPERTIES POSITION_INDEPENDENT_CODE ON)
lacuna_enable_warnings(lacuna_io)

if(LACUNA_ENABLE_ZLIB)
  target_link_libraries(lacuna_io PRIVATE ZLIB::ZLIB)
endif()

if(LACUNA_ENABLE_LIBARCHIVE)
  target_sources(lacuna_io PRIVATE detail/archive_reader.cpp detail/archive_writer.cpp)
  target_link_libraries(lacuna_io PRIVATE LibArchive::LibArchive)
else()
  target_sources(lacuna_io PRIVATE detail/archive_missing.cpp)
endif()
