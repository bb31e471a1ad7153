from pathlib import Path

from spack.package import (
    Executable,
    conflicts,
    depends_on,
    extends,
    join_path,
    license,
    requires,
    variant,
    version,
    when,
    working_dir,
)
from spack_repo.builtin.build_systems.cmake import CMakePackage
from spack_repo.builtin.build_systems.cuda import CudaPackage
from spack_repo.builtin.build_systems.rocm import ROCmPackage

# Each has the option LACUNA_ENABLE_<its name>.
PARTS = ("cub", "cusparse", "zlib", "libarchive", "tpetra", "python", "tests")


class Lacuna(CMakePackage, CudaPackage, ROCmPackage):
    """Batched sparse matrices and load-balanced tensor operators for Kokkos programs."""

    # The checkout that holds this recipe.
    git = Path(__file__).resolve().parents[6].as_uri()

    test_requires_compiler = True

    license("Apache-2.0")

    version("main", branch="main")

    variant("serial", default=True, description="Use Kokkos' Serial back end")
    variant("openmp", default=False, description="Use Kokkos' OpenMP back end")
    variant("sycl", default=False, description="Use Kokkos' SYCL back end")
    variant("cub", default=True, when="+cuda", description="Use CUB and warp shuffles")
    variant("cusparse", default=True, when="+cuda", description="Offer cuSPARSE as an engine")
    variant("shared", default=True, description="Build a shared library")
    variant("zlib", default=True, description="Read and write gzip files")
    variant("libarchive", default=False, description="Read .npz, bzip2, xz, zstd and archives")
    variant("tools", default=False, description="Build the lacuna command")
    variant("tpetra", default=False, description="Operate on Tpetra's matrices, over MPI")
    variant("python", default=False, description="Build the Python module")
    variant("tests", default=False, description="Build the tests")

    depends_on("cxx", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("kokkos@3.4.01:")
    depends_on("kokkos-kernels@3.4.01:")
    depends_on("zlib-api", when="+zlib")
    depends_on("libarchive@3.4:", when="+libarchive")
    depends_on("cli11@2.1:", when="+tools", type="build")
    depends_on("googletest", when="+tests")

    for back_end in ("serial", "openmp", "cuda", "rocm", "sycl"):
        depends_on(f"kokkos+{back_end}", when=f"+{back_end}")
    # Lacuna is compiled for Kokkos' GPU, whether or not that was asked for.
    for back_end in ("cuda", "rocm", "sycl"):
        depends_on(f"kokkos~{back_end}", when=f"~{back_end}")
    for gpu in (
        *(f"+cuda cuda_arch={arch}" for arch in CudaPackage.cuda_arch_values),
        *(f"+rocm amdgpu_target={target}" for target in ROCmPackage.amdgpu_targets),
    ):
        depends_on(f"kokkos{gpu}", when=gpu)
        depends_on(f"trilinos{gpu}", when=f"+tpetra{gpu}")
    conflicts("~serial~openmp", msg="Kokkos needs a back end for the host")
    conflicts("+sycl", when="+cuda", msg="Kokkos takes one back end for GPUs")
    conflicts("+sycl", when="+rocm", msg="Kokkos takes one back end for GPUs")
    requires("%oneapi", when="+sycl", msg="SYCL needs Intel's compiler")

    depends_on("kokkos+wrapper", when="+cuda %gcc")
    depends_on("kokkos-kernels+cuda", when="+cuda")
    depends_on("cuda@12.4:", when="+cusparse")
    conflicts("cuda_arch=none", when="+cuda", msg="Name the GPU, as in cuda_arch=90")
    conflicts("^kokkos@:4~cuda_lambda", when="+cuda", msg="Lacuna's kernels are lambdas")

    with when("+tpetra"):
        # Earlier versions bring their own Kokkos Kernels or Kokkos; these share Lacuna's.
        depends_on("trilinos@15.1:+kokkos+tpetra+mpi")
        depends_on("trilinos+openmp", when="+openmp")
        depends_on("mpi")
        conflicts("~serial", msg="Spack's Tpetra needs the Serial back end")
        conflicts("+sycl", msg="Spack's Trilinos has no SYCL")

    with when("+python"):
        extends("python")
        depends_on("python@3.10:", type=("build", "link", "run"))
        depends_on("py-nanobind@3.1:", type="build")
        depends_on("py-numpy@2:", type="run")
        depends_on("kokkos+pic~threads")
        for back_end in ("rocm", "sycl"):
            conflicts(f"+{back_end}", msg="The Python module needs CUDA, OpenMP or Serial")

    # The annotations are strings because Spack runs on Python 3.6.
    def toolchain_args(self) -> "list[str]":
        """The compiler, standard and MPI that Kokkos and Tpetra were built with."""
        kokkos = self["kokkos"]
        standard = max(17, int(kokkos.spec.variants["cxxstd"].value))
        args = [self.define("CMAKE_CXX_STANDARD", standard)]
        if self.spec.satisfies("+rocm"):
            args.append(self.define("CMAKE_CXX_COMPILER", self.spec["hip"].hipcc))
        elif kokkos.spec.satisfies("+wrapper"):
            args.append(self.define("CMAKE_CXX_COMPILER", kokkos.kokkos_cxx))
        if self.spec.satisfies("+tpetra"):
            args.append(self.define("MPI_CXX_COMPILER", self.spec["mpi"].mpicxx))
        return args

    def cmake_args(self) -> "list[str]":
        args = [
            *(
                self.define(f"LACUNA_ENABLE_{p.upper()}", self.spec.satisfies(f"+{p}"))
                for p in PARTS
            ),
            self.define_from_variant("LACUNA_ENABLE_CLI", "tools"),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            *self.toolchain_args(),
        ]
        if self.spec.satisfies("+python"):
            args.append(self.define("LACUNA_PYTHON_DIR", self["python"].platlib))
        return args

    def test_first_program(self) -> None:
        """Build the first example against the installed package, and run it."""
        cmake = Executable(self.spec["cmake"].prefix.bin.cmake)
        prefixes = [str(node.prefix) for node in self.spec.traverse(deptype="link")]
        with working_dir("example", create=True):
            cmake(
                join_path(self.prefix.share, "lacuna", "example"),
                self.define("CMAKE_PREFIX_PATH", prefixes),
                *self.toolchain_args(),
            )
            cmake("--build", ".", "--target", "lacuna_example_first_program")
            Executable("./lacuna_example_first_program")()
