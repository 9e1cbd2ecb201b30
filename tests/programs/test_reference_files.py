"""Real files with known answers, from the folder that CHOLFACT_MATRICES names."""

import csv

from harness import BUILD, HAS_MPI, MATRICES, MPIRUN, ProgramTest, WithGpu, run


class OnCpu(ProgramTest):
    solver = ("cholfact-cpu",)

    def rows(self, name="expected.tsv"):
        if not (MATRICES / name).exists():
            self.skipTest("no reference matrices: set CHOLFACT_MATRICES")
        with (MATRICES / name).open() as table:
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

    def test_well_conditioned_files_have_no_null_space(self):
        for row in [row for row in self.rows() if row["verdict"] == "spd"]:
            if float(row["cond_estimate"]) >= 1e12:
                continue
            with self.subTest(row["file"]):
                path = MATRICES / row["file"]
                report = self.report(*self.solver, "--matrix-type", "semidefinite", path)
                self.assertEqual(report["inertia"]["positive"], int(row["n"]))
                self.assertLessEqual(report["backward_error"], 1e-14)

    def test_kkt_files_give_their_inertia(self):
        self.check_kkt_files(*self.solver)

    def check_kkt_files(self, *solver):
        for row in self.rows("kkt/expected.tsv"):
            with self.subTest(row["file"]):
                report = self.report(*solver, "--matrix-type", "indefinite", MATRICES / row["file"])
                counts = {"positive": int(row["positive"]), "negative": int(row["negative"])}
                self.assertEqual(report["inertia"], {**counts, "zero": 0})
                self.assertLessEqual(report["backward_error"], 1e-14)
                self.assertAlmostEqual(report["logdet"], float(row["log_abs_det"]), delta=1e-3)

    def test_other_files_are_refused(self):
        for row in [row for row in self.rows() if row["verdict"] != "spd"]:
            with self.subTest(row["file"]):
                status, words = {
                    "not-spd": (4, "not positive definite"),
                    "malformed": (3, row["file"] + ", line "),
                }.get(row["verdict"], (3, row["verdict"].replace("-", " ")))
                self.assert_fails(status, words, *self.solver, MATRICES / row["file"])

    def test_exports_of_other_programs_are_read_or_explained(self):
        folder, x = MATRICES / "exports", self.folder / "x.mtx"
        for row in self.rows("exports/expected.tsv"):
            path, is_matrix = folder / row["file"], row["role"] == "matrix"
            files = [path] if is_matrix else [folder / "A6.mtx", "--rhs", path, "-o", x]
            with self.subTest(row["file"]):
                if row["verdict"] != "read" and run(*self.solver, *files).returncode != 0:
                    self.assert_fails(3, "--rhs", *self.solver, *files)
                    continue
                report = self.report(*self.solver, *files)
                found = [report["logdet"]] if is_matrix else x.read_text().splitlines()[2:]
                for own, expected in zip(found, row["answer"].split(), strict=True):
                    self.assertAlmostEqual(float(own), float(expected), delta=1e-10)

    def test_kkt_files_on_four_ranks(self):
        if not (HAS_MPI and MPIRUN):
            self.skipTest("MPI is not installed")
        self.check_kkt_files(MPIRUN, "-n", 4, BUILD / "bin" / self.solver[0], *self.solver[1:])


class OnGpu(WithGpu, OnCpu):
    pass


class Offloaded(WithGpu, OnCpu):
    solver = WithGpu.offloading
