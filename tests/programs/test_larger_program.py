"""The solver within programs that have threads, traps, forks and launchers of their own."""

import json
import os
import shutil
import sys
import textwrap
import unittest
from pathlib import Path

from harness import BUILD, HAS_MPI, MPIRUN, ROOT, SAMPLE, ProgramTest, checked, run

GUESTS = Path(__file__).parent / "guests"
LINK = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lcholfact"]
SETTINGS = ("OMP_", "CHOLFACT_NUM_THREADS", "OPENBLAS_NUM_THREADS")
PLAIN = {name: value for name, value in os.environ.items() if not name.startswith(SETTINGS)}


class Compiled(ProgramTest):
    def openmp_program(self):
        if not HAS_MPI or not shutil.which("mpicc"):
            self.skipTest("it needs MPI")
        program = self.folder / "openmp"
        flags = ["-fopenmp", f"-I{ROOT}/include", "-o", program]
        checked("mpicc", *flags, GUESTS / "openmp.c", *LINK, "-lcholfact_mpi", "-lopenblas")
        return program

    def test_openmp_binds_the_main_thread_but_not_the_solver(self):
        program = self.openmp_program()
        free = json.loads(checked(program, env=PLAIN))
        if free["threads"] < 2:
            self.skipTest("it needs two cores")
        binding = {**PLAIN, "OMP_PROC_BIND": "true", "OMP_PLACES": "threads"}
        bound = json.loads(checked(program, env={**binding, "OPENBLAS_NUM_THREADS": "1"}))
        self.assertEqual(bound["own_cores"], 1)
        self.assertEqual((bound["threads"], bound["cores"]), (free["threads"], free["cores"]))

        launcher = ["taskset", "-c", min(os.sched_getaffinity(0))]
        within = json.loads(checked(*launcher, program, env=binding))
        self.assertEqual((within["threads"], within["cores"]), (1, 1))
        more = json.loads(checked(*launcher, program, env={**binding, "OMP_NUM_THREADS": "3"}))
        self.assertEqual((more["threads"], more["cores"]), (3, 1))

    def test_settings_of_openmp_and_either_openblas_stay(self):
        program = self.openmp_program()
        for build, name in (1, "pthread"), (2, "openmp"):
            with self.subTest(name):
                folder = next(Path("/usr/lib").glob(f"*/openblas-{name}"), None)
                if not folder:
                    self.skipTest(f"libopenblas0-{name} is not installed")
                settings = {**PLAIN, "LD_LIBRARY_PATH": str(folder), "CHOLFACT_NUM_THREADS": "2"}
                launcher = [MPIRUN, "--bind-to", "none", "-n", 2]
                found = json.loads(checked(*launcher, program, "ranks", env=settings))
                self.assertEqual(found["blas_build"], build)
                self.assertEqual((found["openmp"], found["blas_change"]), (7, 0))
                self.assertEqual(found["threads"], 2)
                self.assertLessEqual(found["started"], 1)

    @unittest.skipUnless(shutil.which("gfortran"), "gfortran is not installed")
    def test_fortran_with_traps_gets_a_status(self):
        sources = [ROOT / "include/cholfact/cholfact.f90", GUESTS / "traps.f90"]
        traps = "-ffpe-trap=invalid,zero,overflow"
        mpi = ["-lcholfact_mpi"] if HAS_MPI else []
        checked("gfortran", traps, *sources, *LINK, *mpi, "-o", "traps", cwd=self.folder)
        result = run(self.folder / "traps")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertIn("the pivot of row 2 is not positive", result.stdout)


class Launchers(ProgramTest):
    @unittest.skipUnless(HAS_MPI, "this build has no MPI")
    def test_a_rank_runs_several_without_mpi(self):
        alone = [BUILD / "bin/cholfact-cpu", "--no-mpi", "--json", SAMPLE]
        script = 'for k in 1 2; do "$@" >"$0/$OMPI_COMM_WORLD_RANK$PMI_RANK-$k" || exit; done'
        checked(MPIRUN, "-n", 2, "sh", "-c", script, self.folder, *alone)
        reports = [json.loads(path.read_text()) for path in self.folder.iterdir()]
        self.assertEqual([report["ranks"] for report in reports], [1] * 4)

    def test_another_mpis_launcher_is_refused(self):
        if HAS_MPI and "Open" not in checked(MPIRUN, "--version"):
            self.skipTest("these variables are foreign only to Open MPI")
        for launched in {"PMI_RANK": "0", "PMI_SIZE": "4"}, {"PMI_RANK": "3"}:
            settings = {**os.environ, **launched}
            self.assert_fails(5, "--no-mpi", "cholfact-cpu", SAMPLE, env=settings)
            self.assertEqual(
                self.report("cholfact-cpu", SAMPLE, "--no-mpi", env=settings)["ranks"], 1
            )
        one = {**os.environ, "PMI_RANK": "0", "PMI_SIZE": "1"}
        self.assertEqual(self.report("cholfact-cpu", SAMPLE, env=one)["warnings"], [])

    def test_srun_without_mpi_is_not_silent(self):
        tasks = {**os.environ, "SLURM_STEP_NUM_TASKS": "4"}
        self.assertIn("4 tasks", self.report("cholfact-cpu", SAMPLE, env=tasks)["warnings"][0])
        self.assertEqual(self.report("cholfact-cpu", SAMPLE, "--no-mpi", env=tasks)["warnings"], [])

    def test_a_file_with_a_zeroed_row_says_what_to_do(self):
        entries = "3 3 6\n1 1 2\n1 2 -1\n2 1 -1\n2 2 2\n2 3 -1\n3 3 1\n"
        matrix = self.file("%%MatrixMarket matrix coordinate real general\n" + entries)
        self.assert_fails(3, "row 3 is zero off the diagonal", "cholfact-cpu", matrix)


@unittest.skipUnless((BUILD / "python/cholfact").exists(), "the Python module was not built")
class Interpreter(ProgramTest):
    def assert_ends_cleanly(self, script):
        start = """
            import os, sys, threading, time
            import cholfact, numpy as np
            from scipy import sparse
            line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(150, 150))
            A = sparse.kronsum(line, line).tocsc()
            b = np.ones((A.shape[0], 8))
            factor = cholfact.cholesky(A, threads=2)

            def keep_calling(*works):
                def loop(work):
                    while True:
                        work()
                for work in works:
                    threading.Thread(target=loop, args=[work], daemon=True).start()
                time.sleep(0.2)
            """
        source = textwrap.dedent(start) + textwrap.dedent(script)
        settings = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
        warnings = ["-W", "ignore::DeprecationWarning"]
        result = run(sys.executable, *warnings, "-c", source, env=settings, timeout=120)
        self.assertEqual((result.returncode, result.stderr), (0, ""))

    def test_exits_while_daemon_threads_work(self):
        for _ in range(3):
            self.assert_ends_cleanly("""
                keep_calling(lambda: factor(b), lambda: factor.refactor(A))
                keep_calling(lambda: cholfact.cholesky(A))
                """)

    def test_refactor_gets_its_turn_among_solves(self):
        self.assert_ends_cleanly("""
            solves = []
            keep_calling(*[lambda: solves.append(factor(b).size)] * 6)
            for _ in range(5):
                before = len(solves)
                factor.refactor(A)
                assert len(solves) - before < 100, len(solves) - before
            """)

    def test_the_child_of_a_fork_uses_frees_and_makes_factors(self):
        self.assert_ends_cleanly("""
            import signal
            other = factor.cholesky(A)
            keep_calling(lambda: factor(b), lambda: factor(b))
            for _ in range(3):
                if os.fork() == 0:
                    signal.alarm(60)
                    x = factor(b)
                    factor.refactor(2 * A)
                    del other
                    assert np.allclose(2 * factor(b), x)
                    factor = cholfact.cholesky(A)
                    sys.exit(0 if np.allclose(factor(b), x) else 1)
                assert os.wait()[1] == 0
            """)
