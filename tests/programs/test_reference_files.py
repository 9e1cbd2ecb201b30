"""Real files with known answers, from the folder that CHOLFACT_MATRICES names."""

import csv

from harness import MATRICES, ProgramTest, WithGpu


class OnCpu(ProgramTest):
    solver = ("cholfact-cpu",)

    def rows(self):
        if not (MATRICES / "expected.tsv").exists():
            self.skipTest("no reference matrices: set CHOLFACT_MATRICES")
        with (MATRICES / "expected.tsv").open() as table:
            return list(csv.DictReader(table, delimiter="\t"))

    def test_positive_definite_files_solve(self):
        for row in [row for row in self.rows() if row["verdict"] == "spd"]:
            with self.subTest(row["file"]):
                report = self.report(*self.solver, MATRICES / row["file"])
                self.assertEqual(report["accel"]["used"], "on" in self.solver)
                self.assertEqual(report["n"], int(row["n"]))
                self.assertEqual(report["nnz_a"], int(row["nnz_lower"]))
                self.assertLessEqual(report["backward_error"], 1e-14)
                # The tolerances that come with the table.
                logdet = float(row["logdet"])
                ill_conditioned = float(row["cond_estimate"]) > 1e9
                delta = 1e-4 if ill_conditioned else 1e-10 * max(1, abs(logdet))
                self.assertAlmostEqual(report["logdet"], logdet, delta=delta)

    def test_other_files_are_refused(self):
        for row in [row for row in self.rows() if row["verdict"] != "spd"]:
            with self.subTest(row["file"]):
                status, words = {
                    "not-spd": (4, "not positive definite"),
                    "malformed": (3, row["file"] + ", line "),
                }.get(row["verdict"], (3, row["verdict"].replace("-", " ")))
                self.assert_fails(status, words, *self.solver, MATRICES / row["file"])


class OnGpu(WithGpu, OnCpu):
    pass


class Offloaded(WithGpu, OnCpu):
    solver = WithGpu.offloading
