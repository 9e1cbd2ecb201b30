"""The PETSc plugin, under a program that knows nothing of it."""

import itertools
import math
import unittest

from harness import BUILD, MPIRUN, ProgramTest, WithGpu, run

PLUGIN = BUILD / "lib" / "libcholfact_petsc.so"
PROGRAM = BUILD / "tests" / "petsc_guest"


@unittest.skipUnless(PLUGIN.exists() and MPIRUN, "PETSc was not found")
class Petsc(ProgramTest):
    accel = "off"

    def start(self, ranks, options, solver="cholfact", prefix=""):
        launcher = [MPIRUN, "-n", ranks] if ranks > 1 else []
        choice = f"-{prefix}pc_type cholesky -{prefix}pc_factor_mat_solver_type {solver}"
        words = f"{choice} -{prefix}mat_cholfact_accel {self.accel} {options}".split()
        return run(*launcher, PROGRAM, "-dll_append", PLUGIN, "-options_left", "0", *words)

    def lines(self, *arguments, **keywords):
        result = self.start(*arguments, **keywords)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return [line.split() for line in result.stdout.splitlines()]

    def assert_solved(self, lines, most=1e-13):
        solves = [line for line in lines if line[0] == "solve"]
        self.assertEqual([line[1][:9] for line in solves], ["CONVERGED"] * 2)
        self.assertLessEqual(max(float(line[2]) for line in solves), most)
        self.assertLessEqual(float(lines[-1][1]), 100 * most)

    def test_solves_and_counts_as_mumps_does(self):
        waves = [2 - 2 * math.cos(k * math.pi / 9) for k in range(1, 9)]
        below = sum(sum(each) < 2.2 for each in itertools.product(waves, repeat=3))
        for ranks, kind in itertools.product((1, 4), ("aij", "sbaij -mat_block_size 2")):
            with self.subTest(ranks=ranks, kind=kind):
                options = f"-mat_type {kind} -shift 2.2 -inertia -mat_mumps_icntl_13 1"
                options += " -mat_mumps_icntl_24 1"
                ours, mumps = (self.lines(ranks, options, each) for each in ("cholfact", "mumps"))
                self.assert_solved(ours)
                self.assertEqual(ours[1], ["inertia", str(below), "0", str(512 - below)])
                self.assertEqual([ours[1], ours[3]], [mumps[1], mumps[3]])

    def test_options_reach_the_solver_and_its_view(self):
        options = "-mat_cholfact_precision mixed -mat_cholfact_ordering amd -mat_cholfact_threads 1"
        for ranks in 1, 4:
            lines = self.lines(ranks, f"{options} -ksp_view -mat_type baij")
            self.assert_solved(lines)
            text = " ".join(map(" ".join, lines))
            self.assertIn("cholfact: spd, mixed precision, amd ordering", text)
            self.assertEqual("GPU: not used" in text, self.accel == "off")

    def test_it_serves_subdomains_and_leaves_petsc_its_own_solvers(self):
        options = "-ksp_type cg -ksp_rtol 1e-13 -pc_type bjacobi"
        self.assert_solved(self.lines(4, options, prefix="sub_"), 1e-11)
        self.assert_solved(self.lines(1, "", "petsc"))

    def test_a_failure_is_a_reason_and_the_next_matrix_is_solved(self):
        for ranks, options in (1, "-shift 2.2 -spd"), (4, "-shift 2.2 -spd"), (1, "-free"):
            with self.subTest(options):
                lines = self.lines(ranks, f"{options} -ksp_converged_reason")
                self.assertIn("FACTOR_NUMERIC_ZEROPIVOT", " ".join(lines[1]))
                reasons = [line[1] for line in lines if line[0] == "solve"]
                self.assertEqual(reasons, ["DIVERGED_PC_FAILED", "CONVERGED_ITS"])

    def test_a_singular_matrix_is_solved_as_semidefinite(self):
        lines = self.lines(4, "-free -mat_cholfact_matrix_type semidefinite -inertia")
        self.assert_solved(lines)
        self.assertEqual(lines[1], ["inertia", "0", "1", "511"])

    def test_errors_are_raised_where_that_is_asked_or_nothing_else_helps(self):
        for options, words in [
            ("-shift 2.2 -spd -ksp_error_if_not_converged", "not positive definite: the pivot"),
            ("-mat_cholfact_precision half", "Unknown option half"),
            ("-mat_cholfact_threads -3", "cholfact: "),
        ]:
            result = self.start(1, options)
            self.assertNotEqual(result.returncode, 0)
            self.assertIn(words, result.stderr.replace('"', ""))


class PetscOnGpu(WithGpu, Petsc):
    accel = "on"
