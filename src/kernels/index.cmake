lacuna_compile(gather_scatter index/detail/tuples.hpp index/detail/gather_nd.hpp index/detail/scatter_nd/sorted.hpp
               index/detail/scatter_nd/entry.hpp)
lacuna_compile(reduce_slice index/detail/reduce_slice/set_up.hpp index/detail/reduce_slice/entry.hpp)
lacuna_compile(bands index/detail/band.hpp index/detail/band_pattern.hpp)
