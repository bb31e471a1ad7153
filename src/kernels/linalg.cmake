lacuna_compile(svd linalg/detail/svd/entry.hpp)
lacuna_compile(tridiagonal linalg/detail/tridiagonal/entry.hpp linalg/detail/tridiagonal/multiply.hpp)
