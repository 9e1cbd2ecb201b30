"""An installed cholfact, moved to another folder, and programs that are built against it."""

import os
import re
import shlex
import shutil

from harness import BUILD, HAS_ACCEL, HAS_MPI, MPIRUN, ROOT, SAMPLE, checked, has_eigen
from installation import InstalledTest

EXAMPLES = ROOT / "examples"


def files_in(folder):
    return sorted(path.relative_to(folder) for path in folder.rglob("*"))


class Installed(InstalledTest):
    def test_cmake_installs_what_the_package_holds_without_paths_of_the_build(self):
        checked("cmake", "--install", BUILD, "--prefix", self.folder)
        self.assertEqual(files_in(self.folder), files_in(self.prefix))
        for file in [*self.folder.rglob("*.cmake"), *self.folder.rglob("*.pc")]:
            for path in ROOT, BUILD, self.folder:
                self.assertNotIn(f"{path}/", file.read_text(), file)

    def test_the_python_component_holds_the_libraries_that_its_module_loads(self):
        self.libraries = self.install_python_component()
        (module,) = self.libraries.glob("_core.*.so")
        self.assertEqual("libaccel" in self.loaded_by(module), HAS_ACCEL)

    def test_the_programs_solve(self):
        programs = self.prefix / "bin"
        checked(programs / "cholfact-gen", "solid:2,2,2", self.folder / "a.mtx")
        for name, has_accel in [("cholfact", HAS_ACCEL), ("cholfact-cpu", False)]:
            self.assertEqual("libaccel" in self.loaded_by(programs / name), has_accel)
            report = self.report(programs / name, self.folder / "a.mtx")
            self.assertAlmostEqual(report["logdet"], -62.3079801668, 8)

    def test_the_libraries_are_versioned_and_export_only_what_the_headers_declare(self):
        headers = "".join(path.read_text() for path in self.prefix.glob("include/*/*.h*"))
        declared = {*re.findall(r"(\w+)\(", headers), "operator="}
        libraries = list(self.libraries.glob("*.so.*"))
        self.assertEqual(len(libraries), 1 + HAS_MPI + HAS_ACCEL)
        for library in libraries:
            self.assertRegex(checked("objdump", "-p", library), rf"SONAME +{library.name}\n")
            for line in checked("nm", "-DC", "--defined-only", library).splitlines():
                _, kind, symbol = line.split(maxsplit=2)
                if kind == "A" or symbol.endswith("@@CHOLFACT_PRIVATE"):
                    continue
                scope = r"cholfact::(?:mpi::)?(?:(?:Solver|Batch)::~?)?"
                name = rf"(?:.* for )?(?:{scope}|(?=cholfact_|accel_))"
                match = re.match(name + r"([\w=]+)(?:[(@\[]|$)", symbol)
                self.assertIn(match and match[1], declared, symbol)

    def test_the_examples_build_against_the_cmake_package(self):
        build = self.configure(EXAMPLES)
        names = ["solve", "solve-cpu", *(["distributed"] if HAS_MPI else [])]
        checked("cmake", "--build", build, "--target", *(f"example-{name}" for name in names))
        for name, has_accel in [("example-solve", HAS_ACCEL), ("example-solve-cpu", False)]:
            self.assertEqual("libaccel" in self.loaded_by(build / name), has_accel)
            self.assertLessEqual(float(checked(build / name, SAMPLE).split()[2]), 1e-14)
        if HAS_MPI:
            self.assertIn("on 2 ranks", checked(MPIRUN, "-n", 2, build / "example-distributed", 9))

    def test_a_project_in_fortran_alone_calls_every_routine(self):
        if not (HAS_MPI and shutil.which("mpifort") and shutil.which("gfortran")):
            self.skipTest("Fortran with MPI is not installed")
        build = self.configure(ROOT / "tests" / "programs" / "fortran")
        checked("cmake", "--build", build)
        self.assertEqual(checked(MPIRUN, "-n", 2, build / "ranks").split(), ["right"] * 2)

    def test_a_missing_component_is_reported(self):
        lines = "cmake_minimum_required(VERSION 3.25)\nproject(p NONE)\n"
        self.file(lines + "find_package(cholfact 0.5 REQUIRED COMPONENTS mpi)", "CMakeLists.txt")
        with self.assertRaisesRegex(AssertionError, "NOT FOUND"):
            folder = f"-Dcholfact_DIR={self.libraries}/cmake/cholfact"
            checked("cmake", "-S", self.folder, "-B", self.folder / "build", folder)

    def build_with_pkg_config(self, compiler, *packages):
        if not shutil.which("pkg-config"):
            self.skipTest("pkg-config is not installed")
        search = {**os.environ, "PKG_CONFIG_PATH": str(self.libraries / "pkgconfig")}
        flags = shlex.split(checked("pkg-config", "--cflags", "--libs", *packages, env=search))
        program = self.folder / "program"
        rpath = f"-Wl,-rpath,{self.libraries}"
        checked(*compiler, "-Wl,--as-needed", *flags, "-lm", rpath, "-o", program)
        return program

    def test_pkg_config_serves_c99_with_and_without_libaccel(self):
        compiler = ["cc", "-std=c99", "-pedantic-errors", EXAMPLES / "newton.c"]
        for accel in [[], ["cholfact-accel"]][: 1 + HAS_ACCEL]:
            program = self.build_with_pkg_config(compiler, "cholfact", *accel)
            self.assertEqual("libaccel" in self.loaded_by(program), bool(accel))
            self.assertIn("iteration 5", checked(program))

    def test_pkg_config_serves_c_with_mpi(self):
        if not (HAS_MPI and shutil.which("mpicc")):
            self.skipTest("MPI is not installed")
        early = self.file(
            "#include <cholfact/mpi.h>\n#include <stdio.h>\nint main(void) { cholfact_solver* s;"
            "cholfact_mpi_create_f(0, NULL, &s); puts(cholfact_message()); return s != NULL; }",
            "early.c",
        )
        program = self.build_with_pkg_config(["mpicc", early], "cholfact-mpi")
        self.assertIn("MPI is not running", checked(program))

    def test_the_eigen_header_needs_only_cpp11(self):
        if not has_eigen():
            self.skipTest("Eigen is not installed")
        compiler = [os.environ.get("CXX", "c++"), "-std=c++11", EXAMPLES / "eigen.cpp"]
        self.assertIn("error", checked(self.build_with_pkg_config(compiler, "cholfact", "eigen3")))
