"""cholfact built from a git URL, within a CMake project and by pip."""

import importlib.util
import json
import os
import shutil
import sys
from pathlib import Path

from harness import HAS_ACCEL, ROOT, SAMPLE, ProgramTest, cached, checked, why_no_gpu

JOBS = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
# All that such a build may need.
SOURCES = [
    "CMakeLists.txt",
    "LICENSE",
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
FetchContent_Declare(cholfact GIT_REPOSITORY "{url}" GIT_TAG main
  BINARY_DIR ${{CMAKE_BINARY_DIR}}/_deps/cholfact-src/build)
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
        (repository / "build").mkdir(parents=True)
        (repository / "build" / "placeholder").touch()  # FetchContent must find its BINARY_DIR
        checked("cp", "-r", *SOURCES, repository, cwd=ROOT)
        git = ["git", "-C", repository, "-c", "user.name=test", "-c", "user.email=test@localhost"]
        checked(*git, "init", "--initial-branch=main")
        checked(*git, "add", ".")
        checked(*git, "commit", "--no-gpg-sign", "-m", "Test")
        self.url = repository.as_uri()

    def configure_a_parent(self, *options):
        self.file(PROJECT.format(url=self.url), "CMakeLists.txt")
        shutil.copy(ROOT / "examples" / "solve.cpp", self.folder)
        build = self.folder / "build"
        checked("cmake", "-S", self.folder, "-B", build, *options)
        return build

    def test_a_parent_gets_optimized_libraries_alone_and_keeps_its_own_flags(self):
        build = self.configure_a_parent("-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        commands = json.loads((build / "compile_commands.json").read_text())
        flags = {Path(item["file"]): set(item["command"].split()) for item in commands}
        host = [flags[file] for file in flags if "/cholfact-src/host/" in str(file)]
        self.assertIn("-O3", set.intersection(*host))
        self.assertFalse({"-O3", "-Wall"} & flags[self.folder / "solve.cpp"])
        self.assertNotIn("main.cpp", [file.name for file in flags])
        rules = "".join(file.read_text() for file in build.rglob("build.[mn]*"))
        self.assertIn("solve.cpp", rules)
        self.assertFalse("CCACHE_" in rules, "the parent's build runs ccache unasked")

    def test_a_parent_builds_and_solves(self):
        # With the folders and commands of the main build, ccache has most of the results.
        alike = ["CHOLFACT_CCACHE", "CHOLFACT_WERROR", "CMAKE_BUILD_TYPE", "CMAKE_GENERATOR"]
        build = self.configure_a_parent(*(f"-D{name}={cached(name)}" for name in alike))
        checked("cmake", "--build", build, "--parallel", JOBS)
        self.assertLessEqual(float(checked(build / "user", SAMPLE).split()[2]), 1e-14)
        self.assertEqual("libaccel" in checked("ldd", build / "user"), HAS_ACCEL)

    def test_pip_installs_a_package_that_stands_alone(self):
        if not all(map(importlib.util.find_spec, ["nanobind", "scikit_build_core", "scipy"])):
            self.skipTest("nanobind, scikit-build-core or SciPy is not installed")
        site = self.folder / "site"
        pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-build-isolation"]
        # With the commands of the main build, ccache has most of the results.
        alike = {
            "SKBUILD_BUILD_DIR": "build",
            "CMAKE_GENERATOR": cached("CMAKE_GENERATOR"),
            "CMAKE_ARGS": f"-DCHOLFACT_WERROR={cached('CHOLFACT_WERROR')}",
        }
        environment = {**os.environ, **alike, "CMAKE_BUILD_PARALLEL_LEVEL": JOBS}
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
