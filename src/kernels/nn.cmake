lacuna_compile(bias nn/detail/bias/entry.hpp)
lacuna_compile(depthwise_conv2d nn/detail/depthwise_conv2d/entry.hpp)
