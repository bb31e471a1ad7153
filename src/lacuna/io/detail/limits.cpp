#include <lacuna/io/detail/limits.hpp>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <limits>

namespace lacuna::detail {

std::int64_t memory_limit_bytes() {
  std::uint64_t limit = std::numeric_limits<std::int64_t>::max();
  if (const long pages = sysconf(_SC_PHYS_PAGES); pages > 0) {
    limit = static_cast<std::uint64_t>(pages) * sysconf(_SC_PAGESIZE);
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit bounds{};
    if (getrlimit(resource, &bounds) == 0) limit = std::min<std::uint64_t>(limit, bounds.rlim_cur);
  }
  for (const char* cgroup_file :
       {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    std::uint64_t bytes = 0;
    if (std::ifstream(cgroup_file) >> bytes) limit = std::min(limit, bytes);
  }
  return static_cast<std::int64_t>(limit);
}

}  // namespace lacuna::detail
