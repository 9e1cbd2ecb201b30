"""The solver across three hosts, with two ranks on each. The hosts are network namespaces."""

import json
import unittest

from harness import (
    BUILD,
    HAS_MPI,
    MPIRUN,
    ROOT,
    STAND_IN,
    ProgramTest,
    checked,
    preloading,
    run,
)

NOT_ALLOWED = 77


@unittest.skipUnless(HAS_MPI, "this build has no MPI")
class ThreeHosts(ProgramTest):
    def setUp(self):
        super().setUp()
        if "Open MPI" not in checked(MPIRUN, "--version"):
            self.skipTest("the hosts are started with Open MPI's options")
        self.matrix = self.generated("laplace3d:20")

    def across_hosts(self, *arguments, launch=()):
        """Return the result, and the bytes that each host sent."""
        counts = self.folder / "counts"
        program = [BUILD / "bin" / "cholfact-cpu", "--threads", 1, "--block-size", 32, *arguments]
        script = ROOT / "tests" / "programs" / "three-hosts"
        result = run(script, counts, *launch, *program, timeout=200)
        if result.returncode == NOT_ALLOWED:
            self.skipTest("network namespaces are not allowed here, or iproute2 is missing")
        return result, [int(line) for line in counts.read_text().split()]

    def solved(self, *arguments, launch=()):
        result, sent = self.across_hosts("--json", *arguments, self.matrix, launch=launch)
        self.assertEqual(result.returncode, 0, result.stderr)
        report = json.loads(result.stdout)
        self.assertEqual(report["ranks"], 6)
        self.assertLessEqual(report["backward_error"], 1e-14)
        alone = self.report("cholfact-cpu", self.matrix)
        self.assertAlmostEqual(report["logdet"] / alone["logdet"], 1, places=12)
        self.assertGreater(
            min(sent), min(rank["bytes_sent"] for rank in report["load"]["ranks"]) / 2
        )
        return report

    def test_ranks_without_gpus(self):
        self.assertEqual(self.solved()["transport"], "host")

    def test_gpus_use_ipc_within_a_host_and_pinned_memory_between(self):
        environment = preloading(STAND_IN)
        names = ["LD_PRELOAD", "LD_LIBRARY_PATH"]
        launch = [word for name in names for word in ("-x", f"{name}={environment[name]}")]
        report = self.solved("--accel", "on", "--repeat", 1, launch=launch)
        self.assertEqual(report["transport"], "ipc+pinned")
        self.assertEqual(report["accel"]["flop_share"], 1)

    def test_a_bad_pivot_ends_all_hosts_with_one_message(self):
        lines = self.matrix.read_text().splitlines()
        row, column, _ = lines[-1].split()
        indefinite = self.file("\n".join([*lines[:-1], f"{row} {column} -1\n"]))
        result, _ = self.across_hosts(indefinite)
        self.assertEqual(result.returncode, 4, result.stderr)
        self.assertEqual(result.stderr.count(f"the pivot of row {row} is not positive"), 1)
