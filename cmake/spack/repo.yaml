# Keeps `spack repo add cmake/spack` working. Package API v2 allows no repository outside spack_repo/,
# so this offers the same recipe through v1.
repo:
  namespace: lacuna
  api: v1.0
  subdirectory: spack_repo/lacuna/packages
