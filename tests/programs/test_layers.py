"""CI's check of who includes whom, on small made-up trees."""

import itertools
import sys
import tempfile
from pathlib import Path

from harness import ROOT, ProgramTest, run

LOWER_LAYERS = ["support", "analysis", "factor"]
MAY_USE = {
    "support": [],
    "analysis": ["support"],
    "files": ["support"],
    "factor": ["support", "analysis"],
    "cpu": LOWER_LAYERS,
    "gpu": LOWER_LAYERS,
    "algorithms": LOWER_LAYERS,
    "api": [*LOWER_LAYERS, "cpu", "gpu", "algorithms"],
}


class Layers(ProgramTest):
    def findings(self, tree):
        """Check a tree of {file: its headers}, and return {problem: the lines that it names}."""
        root = Path(tempfile.mkdtemp(dir=self.folder))
        for name, headers in tree.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            spelled = (header if "<" in header else f'"{header}"' for header in headers)
            (root / name).write_text("".join(f"#include {header}\n" for header in spelled))
        result = run(sys.executable, ROOT / ".ci" / "layers.py", root)
        self.assertEqual(result.returncode, 1 if result.stderr else 0, result.stderr)
        blocks = (block.split("\0") for block in result.stderr.replace("\n  ", "\0").splitlines())
        return {problem: lines for problem, *lines in blocks}

    def assert_cycle(self, tree, folders):
        """The tree has one cycle, to which each of its lines belongs."""
        ((problem, lines),) = self.findings(tree).items()
        cycle = problem.removeprefix("these folders include each other: ").split(" -> ")
        self.assertCountEqual(cycle[1:], folders)
        expected = [f'{file}:1: #include "{names[0]}"' for file, names in tree.items() if names]
        self.assertCountEqual(lines, expected)

    def test_a_tree_that_keeps_the_rules_passes(self):
        tree = {f"host/{a}/a.hpp": [f"{b}/a.hpp" for b in MAY_USE[a]] for a in MAY_USE}
        tree |= {
            "include/accel/accel.h": [],
            "host/gpu/b.cpp": ["a.hpp", "accel/accel.h", "<cuchar>", "<vector>"],
            "host/cpu/b.cpp": ["cpu/simd/c.hpp"],
            "host/cpu/simd/c.hpp": ["support/a.hpp"],
            "mpi/d.cpp": ["<mpi.h>", "api/a.hpp", "accel/accel.h"],
            # This is libaccel's own header, though host/ has one of the same name.
            "accel/e.cu": ["<cuda_runtime_api.h>", "support/a.hpp"],
            "accel/support/a.hpp": [],
        }
        self.assertEqual(self.findings(tree), {})

    def test_each_layer_is_kept_from_all_that_it_may_not_use(self):
        for user in MAY_USE:
            tree = {f"host/{layer}/a.hpp": [] for layer in MAY_USE}
            tree[f"host/{user}/deep/b.cpp"] = [f"{layer}/a.hpp" for layer in MAY_USE]
            expected = {
                f"host/{user} must not include host/{used}": [
                    f'host/{user}/deep/b.cpp:{line}: #include "{used}/a.hpp"'
                ]
                for line, used in enumerate(MAY_USE, start=1)
                if used not in [user, *MAY_USE[user]]
            }
            self.assertEqual(self.findings(tree), expected)

    def test_any_spelling_of_a_path_counts(self):
        tree = {"host/gpu/a.hpp": [], "host/cpu/b.cpp": ["../gpu/a.hpp", "<gpu/a.hpp>"]}
        self.assertEqual(len(self.findings(tree)["host/cpu must not include host/gpu"]), 2)

    def test_a_new_folder_or_a_loose_file_needs_a_layer(self):
        findings = self.findings({"host/new/a.cpp": ["<vector>"], "host/loose.cpp": []})
        self.assertEqual([text.split()[0] for text in findings], ["host/loose.cpp", "host/new"])

    def test_a_cycle_through_a_third_folder_and_through_subfolders(self):
        tree = {
            "host/cpu/a/deep/a.cpp": ["cpu/b/b.hpp"],
            "host/cpu/b/b.cpp": ["cpu/c/deep/c.hpp"],
            "host/cpu/c/c.cpp": ["../a/a.hpp"],
        }
        tree |= {f"host/cpu/{name}.hpp": [] for name in ["a/a", "b/b", "c/deep/c"]}
        self.assert_cycle(tree, ["host/cpu/a", "host/cpu/b", "host/cpu/c"])

    def test_a_cycle_between_a_folder_and_its_subfolder(self):
        tree = {"host/cpu/a/a.hpp": ["b/b.hpp"], "host/cpu/a/b/b.hpp": ["cpu/a/a.hpp"]}
        self.assert_cycle(tree, ["host/cpu/a", "host/cpu/a/b"])

    def test_every_separate_cycle_is_named(self):
        tree = {}
        for pair in "ab", "cd":
            for a, b in itertools.permutations(pair):
                tree[f"host/cpu/{a}/x.hpp"] = [f"cpu/{b}/x.hpp"]
        self.assertEqual([len(lines) for lines in self.findings(tree).values()], [2, 2])

    def test_the_parts_keep_their_libraries_to_themselves(self):
        others = ["host/cpu/a.hpp", "mpi/job.hpp", "accel/context.hpp", "include/cholfact/mpi.hpp"]
        cuda = ["<cuda_runtime_api.h>", "<cublas_v2.h>", "<nvtx3/nvToolsExt.h>", "context.hpp"]
        for file, headers in {
            "host/gpu/b.cpp": [*cuda, "<mpi.h>", "cholfact/mpi.hpp", "job.hpp"],
            "mpi/b.cpp": cuda,
            "accel/b.cu": ["cpu/a.hpp", "../host/cpu/a.hpp", "job.hpp"],
        }.items():
            findings = self.findings(dict.fromkeys(others, []) | {file: headers})
            self.assertCountEqual(
                [line.split(": ")[0] for lines in findings.values() for line in lines],
                [f"{file}:{line + 1}" for line in range(len(headers))],
            )

    def test_a_tree_without_sources_fails(self):
        self.assert_fails(1, "no sources", sys.executable, ROOT / ".ci" / "layers.py", self.folder)
