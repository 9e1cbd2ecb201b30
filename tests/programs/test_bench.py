import json
import sys

from harness import BUILD, ROOT, ProgramTest, python_with_matplotlib, run

SUITE = ROOT / "bench" / "suite.py"


class Suite(ProgramTest):
    def test_real_programs_are_measured(self):
        if not (BUILD / "bench" / "bench-cholfact-cpu").exists():
            self.skipTest("the benchmark programs are not built")
        path = self.folder / "results.json"
        result = run(sys.executable, SUITE, "--build", BUILD, "--json", path, "laplace3d:6")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertEqual(json.loads(path.read_text())["cholfact-cpu"]["laplace3d:6"]["n"], 216)

    def test_a_file_is_measured_like_a_generated_matrix(self):
        if not (BUILD / "bench" / "bench-cholfact-cpu").exists():
            self.skipTest("the benchmark programs are not built")
        file, path = self.generated("horizon:3"), self.folder / "results.json"
        options = ["--solver", "cholfact-cpu", "--json", path]
        run(sys.executable, SUITE, "--build", BUILD, *options, file)
        self.assertEqual(json.loads(path.read_text())["cholfact-cpu"][str(file)]["n"], 72)

    def test_the_cpu_targets_are_checked_on_a_run_without_64_vectors(self):
        if not (BUILD / "bench" / "bench-cholmod").exists() or not python_with_matplotlib():
            self.skipTest("CHOLMOD or matplotlib was not found")
        path = self.folder / "results.json"
        options = ["--solver", "cholfact-cpu", "--solver", "cholmod", "--no-solve64"]
        run(sys.executable, SUITE, "--build", BUILD, *options, "--json", path, "laplace3d:6")
        results = json.loads(path.read_text())
        ours, theirs = (results[solver]["laplace3d:6"] for solver in ["cholfact-cpu", "cholmod"])
        self.assertNotIn("solve64", ours["seconds"])
        self.assertGreater(ours["predicted_bytes"], 8 * ours["nnz_l"])

        def taking(result, refactor, solve):
            seconds = {"analyse": 1, "factor": refactor, "refactor": refactor, "solve": solve}
            return {"part": result | {"seconds": seconds}}

        ours |= {"nnz_l": 100, "peak_bytes": 1000, "predicted_bytes": 800}
        results = {"cholfact-cpu": taking(ours, 1, 2), "cholmod": taking(theirs, 1.1, 9)}
        path.write_text(json.dumps(results | {"pardiso": taking(theirs, 3, 5)}))
        report = run(python_with_matplotlib(), ROOT / "bench" / "versus_cpu.py", path).stdout
        self.assertIn("Refactorization, geometric mean: 1.10 (at least 1.2: MISSED)", report)
        self.assertIn("factor + solve, worst matrix: 2.25 (at least 2: met)", report)
        self.assertIn("right-hand side, worst matrix: 2.50 (at least 1: met)", report)
        self.assertIn("over its factor: 1.25 (at most 1.5: met)", report)
        self.assertIn("prediction's error: 0.20 (at most 0.15: MISSED)", report)

    def test_mumps_takes_our_ordering_on_as_many_ranks(self):
        if not (BUILD / "bench" / "bench-mumps-same").exists():
            self.skipTest("MUMPS or MPI was not found")
        solvers = ["--solver", "cholfact-mpi", "--solver", "mumps-same", "--ranks", 3]
        result = run(sys.executable, SUITE, "--build", BUILD, *solvers, "laplace3d:10")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn("ordering on 3 ranks over that of cholfact on 3 ranks", result.stdout)

    def with_answers(self, **changes):
        """Run the suite on two programs with fixed results; the peer takes 3 times as long."""
        (self.folder / "bench").mkdir(exist_ok=True)
        for name, time, own in [("cholfact-cpu", 1.0, changes), ("cholmod", 3.0, {})]:
            seconds = dict.fromkeys(["analyse", "factor", "refactor", "solve", "solve64"], time)
            answer = dict(about=name, n=1, nnz_l=1, backward_errors=[0], same_bits=True) | own
            answer |= {"seconds": seconds, "peak_bytes": 1, "setup_seconds": 0, "copy_seconds": {}}
            answer |= {"gpu_bytes": 0, "predicted_gpu_bytes": 0, "predicted_bytes": 0}
            script = f"#!/bin/sh\necho '{json.dumps(answer)}'\n"
            self.file(script, f"bench/bench-{name}").chmod(0o755)
        return run(sys.executable, SUITE, "--build", self.folder, "lap3d40")

    def test_ratios_are_the_peers_time_over_ours(self):
        result = self.with_answers()
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stdout, r"geometric mean( +3\.00){5}")

    def test_a_wrong_answer_fails_and_earns_no_ratio(self):
        for fault in [
            {"backward_errors": [0, 2e-14]},
            {"backward_errors": [None]},
            {"same_bits": False},
        ]:
            result = self.with_answers(**fault)
            self.assertEqual(result.returncode, 1)
            self.assertIn("FAILED", result.stdout)
            self.assertNotIn("geometric mean", result.stdout)
