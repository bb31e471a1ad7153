lacuna_compile(softmax sparse/detail/softmax.hpp)
