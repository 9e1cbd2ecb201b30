"""cholfact built from a git URL, within a CMake project and by pip.

To be quick, these builds are unoptimized and leave out CUDA and MPI. With CHOLFACT_FULL_BUILDS=1
they take the defaults."""

import importlib.util
import os
import shutil
import sys

from harness import BUILD, ROOT, SAMPLE, ProgramTest, checked, why_no_gpu

IS_FULL = bool(os.environ.get("CHOLFACT_FULL_BUILDS"))
HAS_ACCEL = IS_FULL and (BUILD / "lib" / "libaccel.so").exists()
QUICK = ["CHOLFACT_CUDA=OFF", "CHOLFACT_MPI=OFF", "CMAKE_UNITY_BUILD=ON"]
QUICK += ["CMAKE_UNITY_BUILD_BATCH_SIZE=0", "CMAKE_CXX_FLAGS=-O0", "CMAKE_CXX_FLAGS_RELEASE=-O0"]
OPTIONS = [] if IS_FULL else [f"-D{option}" for option in QUICK]
# All that such a build may need.
SOURCES = [
    "CMakeLists.txt",
    "README.md",
    "pyproject.toml",
    "accel",
    "cmake",
    "host",
    "include",
    "mpi",
    "python",
]

PROJECT = """cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(cholfact GIT_REPOSITORY "{url}" GIT_TAG main)
FetchContent_MakeAvailable(cholfact)
add_executable(user solve.cpp)
target_link_libraries(user PRIVATE cholfact::cholfact $<TARGET_NAME_IF_EXISTS:cholfact::accel>)
"""


class FromSource(ProgramTest):
    def setUp(self):
        super().setUp()
        if not shutil.which("git"):
            self.skipTest("git is not installed")
        repository = self.folder / "cholfact"
        repository.mkdir()
        checked("cp", "-r", *SOURCES, repository, cwd=ROOT)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        checked(*git, "init", "--initial-branch=main")
        checked(*git, "add", ".")
        checked(*git, "commit", "--no-gpg-sign", "-m", "Test")
        self.url = repository.as_uri()

    def test_fetch_content_adds_it_as_a_subdirectory(self):
        self.file(PROJECT.format(url=self.url), "CMakeLists.txt")
        shutil.copy(ROOT / "examples" / "solve.cpp", self.folder)
        build = self.folder / "build"
        checked("cmake", "-S", self.folder, "-B", build, *OPTIONS)
        checked("cmake", "--build", build, "--parallel", os.cpu_count())
        self.assertLessEqual(float(checked(build / "user", SAMPLE).split()[2]), 1e-14)
        self.assertEqual("libaccel" in checked("ldd", build / "user"), HAS_ACCEL)
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (build / "CMakeCache.txt").read_text())

    def test_pip_installs_a_package_that_stands_alone(self):
        if not all(map(importlib.util.find_spec, ["nanobind", "scikit_build_core", "scipy"])):
            self.skipTest("nanobind, scikit-build-core or SciPy is not installed")
        site = self.folder / "site"
        pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
        environment = {**os.environ, "CMAKE_ARGS": " ".join(OPTIONS)}
        checked(*pip, "--no-deps", "--target", site, f"git+{self.url}", env=environment)
        self.assertEqual(
            [path.name for path in site.iterdir() if "-" not in path.name], ["cholfact"]
        )
        self.assertLessEqual({"py.typed", "_core.pyi"}, set(os.listdir(site / "cholfact")))

        accel = "on" if HAS_ACCEL and not why_no_gpu() else "auto"
        script = (
            "import cholfact, scipy.io;"
            f"f = cholfact.cholesky(scipy.io.mmread({str(SAMPLE)!r}), accel={accel!r});"
            "print(f.logdet(), f.statistics().gpu_used, 'not linked' in f.statistics().gpu_reason)"
        )
        words = checked(
            sys.executable, "-c", script, env={**os.environ, "PYTHONPATH": site}
        ).split()
        self.assertAlmostEqual(float(words[0]), -62.3079801668, 8)
        self.assertEqual(words[1:], [str(accel == "on"), str(not HAS_ACCEL)])
