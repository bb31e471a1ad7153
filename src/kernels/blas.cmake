lacuna_compile(spmm blas/detail/spmm/entry.hpp)
lacuna_compile(sddmm blas/detail/sddmm/entry.hpp)
lacuna_compile(sparse_algebra blas/detail/add/entry.hpp blas/detail/restrict_to.hpp blas/detail/spgemm/entry.hpp
               blas/detail/transpose.hpp)
