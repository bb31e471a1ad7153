lacuna_compile(softmax sparse/detail/softmax.hpp)
lacuna_compile(attention sparse/detail/attention/entry.hpp)
lacuna_compile(assembly sparse/detail/coo.hpp sparse/detail/sort_rows.hpp)
lacuna_compile(conversions sparse/detail/batch.hpp sparse/detail/dense.hpp sparse/detail/entries_per_member.hpp
               sparse/detail/scale.hpp sparse/detail/tensorflow_layout.hpp sparse/detail/tuples.hpp)
