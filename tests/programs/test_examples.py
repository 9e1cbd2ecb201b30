"""The examples, as the build made them. Each checks its own answer, and says so by its status."""

import os
import sys

from harness import BUILD, MPIRUN, ROOT, SAMPLE, STAND_IN, ProgramTest, preloading, run


class Examples(ProgramTest):
    def output(self, program, *arguments, **options):
        if not (BUILD / "bin" / program).exists():
            self.skipTest(f"{program} was not built")
        result = run(program, *arguments, **options)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def test_solve(self):
        for program in "example-solve", "example-solve-cpu":
            self.assertLessEqual(float(self.output(program, SAMPLE).split()[2]), 1e-14)

    def test_heat(self):
        self.assertIn("2000 steps on the CPU", self.output("example-heat", "10"))

    def test_heat_on_the_stand_in(self):
        output = self.output("example-heat", "38", "3", env=preloading(STAND_IN))
        self.assertIn("3 steps on the GPU", output)

    def test_heat_replays_graphs_on_a_gpu(self):
        self.need_gpu()
        words = self.output("example-heat").split()
        self.assertIn("GPU,", words)
        self.assertGreaterEqual(int(words[-3]), 1999)

    def test_newton(self):
        changes = [float(line.split()[-1]) for line in self.output("example-newton").splitlines()]
        self.assertLess(changes[-1], changes[-2] * 1e-3)

    def test_distributed(self):
        program = BUILD / "bin" / "example-distributed"
        if not (MPIRUN and program.exists()):
            self.skipTest("MPI is not installed")
        self.assertIn("on 3 ranks", self.output(MPIRUN, "-n", "3", program, "20"))

    def test_eigen(self):
        self.assertLessEqual(float(self.output("example-eigen").split()[1]), 1e-13)

    def test_fortran(self):
        self.assertIn("with 197 entries in L", self.output("example-fortran"))

    def test_sturm(self):
        self.assertIn("modes lie below 8.1", self.output("example-sturm", "16"))

    def script_output(self, name):
        if not (BUILD / "python" / "cholfact").exists():
            self.skipTest("the Python module was not built")
        environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
        return self.output(
            sys.executable, ROOT / "examples" / name, env=environment, cwd=self.folder
        )

    def test_gmrf(self):
        output = self.script_output("gmrf.py")
        self.assertIn("the likeliest is 0.30", output)
        self.assertNotEqual((self.folder / "gmrf.png").exists(), "Install matplotlib" in output)

    def test_interior_point(self):
        self.assertIn("of their optimum", self.script_output("interior_point.py"))
