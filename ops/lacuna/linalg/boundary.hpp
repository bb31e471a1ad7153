#pragma once

namespace lacuna {

/// What becomes of the entries of a band that would lie outside the matrix.
enum class Boundary {
  open,      ///< They are ignored.
  periodic,  ///< They wrap around, so that the last unknown is the first one's neighbour.
};

}  // namespace lacuna
