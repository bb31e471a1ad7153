from pathlib import Path

from spack.package import (
    CMakePackage,
    CudaPackage,
    Executable,
    conflicts,
    depends_on,
    join_path,
    license,
    variant,
    version,
    working_dir,
)

HOST_BACK_ENDS = {"serial": True, "openmp": False}
OPTIONAL_PARTS = {"zlib": "ZLIB", "libarchive": "LIBARCHIVE", "tools": "CLI", "tests": "TESTS"}


class Lacuna(CMakePackage, CudaPackage):
    """Batched sparse matrices and load-balanced tensor operators for Kokkos programs."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[4].as_uri()

    license("Apache-2.0")

    version("main", branch="main")

    for back_end, default in HOST_BACK_ENDS.items():
        variant(back_end, default=default, description=f"Use Kokkos' {back_end} back end")
        depends_on(f"kokkos+{back_end}", when=f"+{back_end}")
    conflicts("~serial~openmp", msg="Kokkos needs a back end for the host")

    variant("cub", default=True, when="+cuda", description="Use CUB and warp shuffles")
    variant("cusparse", default=True, when="+cuda", description="Offer cuSPARSE as an engine")
    variant("shared", default=True, description="Build a shared library")
    variant("zlib", default=True, description="Read and write gzip files")
    variant("libarchive", default=False, description="Read .npz, bzip2, xz, zstd and archives")
    variant("tools", default=False, description="Build the lacuna command")
    variant("tests", default=False, description="Build the tests")

    depends_on("cmake@3.20:", type="build")
    depends_on("kokkos@3.4.01:")
    depends_on("kokkos-kernels@3.4.01:")
    depends_on("kokkos+cuda+cuda_lambda", when="+cuda")
    depends_on("kokkos-kernels+cuda", when="+cuda")
    for arch in CudaPackage.cuda_arch_values:
        depends_on(f"kokkos cuda_arch={arch}", when=f"+cuda cuda_arch={arch}")
    depends_on("cuda@12.4:", when="+cusparse")
    depends_on("zlib-api", when="+zlib")
    depends_on("libarchive@3.4:", when="+libarchive")
    depends_on("cli11@2.1:", when="+tools", type="build")
    depends_on("googletest", when="+tests")

    def compiler_argument(self) -> list[str]:
        """Kokkos may need its wrapper around nvcc."""
        if not self.spec["kokkos"].satisfies("+wrapper"):
            return []
        return [self.define("CMAKE_CXX_COMPILER", self.spec["kokkos"].kokkos_cxx)]

    def cmake_args(self) -> list[str]:
        return [
            *(
                self.define_from_variant(f"LACUNA_ENABLE_{option}", name)
                for name, option in OPTIONAL_PARTS.items()
            ),
            self.define("LACUNA_ENABLE_CUB", self.spec.satisfies("+cub")),
            self.define("LACUNA_ENABLE_CUSPARSE", self.spec.satisfies("+cusparse")),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            *self.compiler_argument(),
        ]

    def test_first_program(self) -> None:
        """Build the first example against the installed package, and run it."""
        cmake = Executable(self.spec["cmake"].prefix.bin.cmake)
        prefixes = [str(node.prefix) for node in self.spec.traverse(deptype="link")]
        with working_dir("example", create=True):
            cmake(
                join_path(self.prefix.share, "lacuna", "example"),
                self.define("CMAKE_PREFIX_PATH", prefixes),
                *self.compiler_argument(),
            )
            cmake("--build", ".", "--target", "lacuna_example_first_program")
            Executable("./lacuna_example_first_program")()
