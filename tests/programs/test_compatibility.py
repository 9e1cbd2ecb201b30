"""What worked with each release in tests/compatibility/ still works with today's install."""

import json
import os
import shutil
import sys

from harness import HAS_ACCEL, HAS_MPI, MPIRUN, ROOT, STAND_IN, checked, has_eigen, preloading
from installation import InstalledTest
from releases import RELEASES, json_types, json_values, public_symbols, run_command, write_inputs

# The examples that a machine may be unable to build, with what they need and whether it is here.
OPTIONAL_EXAMPLES = {
    "example-distributed": ("MPI", HAS_MPI and MPIRUN),
    "example-eigen": ("Eigen", has_eigen()),
    "example-fortran": ("Fortran", shutil.which("gfortran")),
    "example-dense-cholesky": ("CUDA", HAS_ACCEL),
}


class Release:
    """Goes before InstalledTest in a class for each release, whose folder is `release`."""

    def setUp(self):
        super().setUp()
        self.frozen = json.loads((self.release / "interface.json").read_text())
        write_inputs(self.frozen["inputs"], self.folder)

    def examples(self, python):
        commands = self.frozen["examples"].items()
        found = [(c.split(), out) for c, out in commands if c.split()[0].endswith(".py") == python]
        self.assertTrue(found)
        return found

    def test_its_compiled_examples_build_and_give_their_answers(self):
        build = self.configure(self.release / "examples")
        checked("cmake", "--build", build)
        for (name, *arguments), output in self.examples(python=False):
            with self.subTest(name):
                need, is_here = OPTIONAL_EXAMPLES.get(name, ("", True))
                if not is_here:
                    self.skipTest(f"{need} is not installed")
                loaded = self.loaded_by(build / name)
                launcher = [MPIRUN, "-n", 2] if "libcholfact_mpi" in loaded else []
                # Only libcholfact can do without a GPU.
                environment = preloading(STAND_IN) if loaded == {"libaccel"} else None
                command = [*launcher, build / name, *arguments]
                self.assertRegex(checked(*command, cwd=self.folder, env=environment), output)

    def test_its_python_examples_give_their_answers(self):
        package = self.install_python_component()
        shutil.copytree(ROOT / "python" / "cholfact", package, dirs_exist_ok=True)  # as a wheel has
        environment = {**os.environ, "PYTHONPATH": str(package.parent)}
        for (name, *arguments), output in self.examples(python=True):
            command = [sys.executable, self.release / "examples" / name, *arguments]
            self.assertRegex(checked(*command, cwd=self.folder, env=environment), output)

    def test_its_flags_exit_statuses_and_json_keys_hold(self):
        promised = self.frozen["json"]
        reports = []
        for command, status in self.frozen["statuses"].items():
            with self.subTest(command):
                result, report = run_command(command, self.prefix / "bin", self.folder)
                self.assertEqual(result.returncode, status, result.stderr)
                if status == 0 and "--json" in command.split():
                    reports.append(report)
                    self.assert_has_keys(report, promised)
        types = json_types(reports)
        self.assertEqual({path: types.get(path) for path in promised}, promised)

    def assert_has_keys(self, report, paths):
        """A key is in each report that has the object around it, if only as null."""
        self.assertIsInstance(report, dict)
        keys = [path.rpartition(".")[::2] for path in paths if not path.endswith("[]")]
        for path, value in json_values(report):
            if isinstance(value, dict):
                lost = [f"{path}.{key}" for at, key in keys if at == path and key not in value]
                self.assertEqual(lost, [], "these keys are gone")

    def test_its_symbols_are_exported_under_the_same_versions(self):
        for name, promised in self.frozen["symbols"].items():
            with self.subTest(name):
                if not {"libaccel": HAS_ACCEL, "libcholfact_mpi": HAS_MPI}.get(name, True):
                    self.skipTest(f"{name} was not built")
                (library,) = self.libraries.glob(f"{name}.so.*")
                exported = set(public_symbols(library))
                if name == "libcholfact_mpi":
                    # What both exported may be left to libcholfact, which this one loads.
                    shared = set(self.frozen["symbols"]["libcholfact"])
                    promised = [symbol for symbol in promised if symbol not in shared]
                    if "ompi_" not in checked("nm", "-D", "--undefined-only", library):
                        # These names hold Open MPI's type of MPI_Comm.
                        promised = [symbol for symbol in promised if "ompi_" not in symbol]
                self.assertEqual(sorted(set(promised) - exported), [], "these symbols are gone")

    def assert_serves_its_accel_h(self, folder):
        program = self.folder / "accel_calls"
        source = [f"-I{self.release}/include", self.release / "accel_calls.c"]
        checked("cc", "-std=c99", *source, f"-L{folder}", "-laccel", "-lm", "-o", program)
        self.assertEqual(checked(program, env=preloading(folder)), "right\n")

    def test_a_program_with_its_accel_h_runs_on_the_stand_in(self):
        self.assert_serves_its_accel_h(STAND_IN)

    def test_a_program_with_its_accel_h_runs_on_a_gpu(self):
        self.need_gpu()
        self.assert_serves_its_accel_h(self.libraries)


def load_tests(loader, tests, pattern):
    releases = sorted(RELEASES.glob("[0-9]*/"))
    if not releases:
        raise FileNotFoundError(f"{RELEASES} holds no release")
    for release in releases:
        name = "Release_" + release.name.replace(".", "_")
        case = type(name, (Release, InstalledTest), {"release": release, "maxDiff": None})
        tests.addTests(loader.loadTestsFromTestCase(case))
    return tests
