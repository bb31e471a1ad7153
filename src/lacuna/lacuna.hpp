#pragma once

// All of Lacuna but <lacuna/sparse/kokkos_kernels.hpp>. Single headers compile faster.

#include <lacuna/coo_matrix.hpp>
#include <lacuna/csr_matrix.hpp>
#include <lacuna/csr_pattern.hpp>
#include <lacuna/error.hpp>
#include <lacuna/inspect_csr.hpp>
#include <lacuna/settings.hpp>
#include <lacuna/shape.hpp>
#include <lacuna/sparse_tensor.hpp>
#include <lacuna/version.hpp>
#include <lacuna/workspace.hpp>

#include <lacuna/experimental/row_primitives.hpp>

#include <lacuna/sparse/batch.hpp>
#include <lacuna/sparse/coo.hpp>
#include <lacuna/sparse/dense.hpp>
#include <lacuna/sparse/entries_per_member.hpp>
#include <lacuna/sparse/row_indices.hpp>
#include <lacuna/sparse/scale.hpp>
#include <lacuna/sparse/softmax.hpp>
#include <lacuna/sparse/sort_rows.hpp>
#include <lacuna/sparse/tensor.hpp>
#include <lacuna/sparse/tensorflow_layout.hpp>

#include <lacuna/io/read.hpp>
#include <lacuna/io/write.hpp>
