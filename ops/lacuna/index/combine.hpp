#pragma once

namespace lacuna {

/// What scatter_nd makes of an element of the target and its updates.
enum class Combine { update, add, subtract, min, max };

/// Whether two tuples of a scatter_nd may name the same slice. A false `absent` is a data race.
enum class Duplicates { possible, absent };

}  // namespace lacuna
