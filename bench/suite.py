#!/usr/bin/env python3
"""Run the benchmark suite through cholfact and the peers that were built, and compare the times."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import geometric_mean

ROOT = Path(__file__).resolve().parent.parent
SUITE = {
    "lap2d1000": "laplace2d:1000",
    "lap3d40": "laplace3d:40",
    "solid16": "solid:16,16,16",
    "plate150": "solid:150,150,1",
    "lap3d100": "laplace3d:100",
    "part": "mesh:",
    "solid32": "solid:32,32,32",
}
# Patterns of optimization, statistics, vision and networks.
PATTERNS = {
    "cameras": "cameras:180000",
    "ratings": "ratings:300000",
    "groups": "groups:250000",
    "shortcuts": "shortcuts:1000000",
    "cables": "cables:400000",
    "roads": "roads:400000",
    "horizon": "horizon:15000",
    "tangle": "tangle:300000",
}
# Those for which there are targets on memory.
LARGE = ["lap3d100", "part", "solid32"]
# Each peer is compared with cholfact on the same kind of processor.
RIVAL_OF_PEER = {
    "cudss": "cholfact-gpu",
    "pardiso": "cholfact-cpu",
    "cholmod": "cholfact-cpu",
    "mumps": "cholfact-mpi",
    "mumps-same": "cholfact-mpi",  # MUMPS with cholfact's ordering
}
COMPARISONS = [*RIVAL_OF_PEER.items(), ("cholfact-mpi", "cholfact-cpu")]
ON_RANKS = ["cholfact-mpi", "mumps", "mumps-same"]
# cholfact-vram takes its data in GPU memory, as cuDSS does.
SOLVERS = [
    "cholfact-gpu",
    "cholfact-vram",
    "cudss",
    "cholfact-cpu",
    "pardiso",
    "cholmod",
    *ON_RANKS,
]
STAGES = ["analyse", "factor", "refactor", "solve", "solve64"]
# cholfact's promise. A peer only has to show that it solved the same system, and on rows with very
# many entries all of them pass 1e-12.
ERROR_LIMIT = 1e-14
PEER_ERROR_LIMIT = 1e-10
# The exit status for a missing GPU or too little memory.
NO_RESOURCE = 5


@dataclass
class Result:
    about: str
    n: int
    nnz_l: int
    backward_errors: list[float | None]  # JSON has null for NaN
    same_bits: bool
    seconds: dict[str, float]
    peak_bytes: int  # of the largest process
    setup_seconds: float  # within the first factorization
    copy_seconds: dict[str, float]  # within each stage, for a solver that takes GPU memory
    gpu_bytes: int
    predicted_gpu_bytes: int
    predicted_bytes: int  # of host memory, for cholfact in one process

    def time_of(self, stage: str) -> float:
        """The stage "first" is the whole way to a first solution."""
        parts = ["analyse", "factor", "solve"] if stage == "first" else [stage]
        return sum(self.seconds[part] for part in parts)

    def worst_error(self) -> float:
        return max(float("inf") if error is None else error for error in self.backward_errors)

    def without_copies(self) -> "Result":
        """For a solver that takes GPU memory, the times of data that is already there."""
        seconds = {s: time - self.copy_seconds.get(s, 0) for s, time in self.seconds.items()}
        return replace(self, seconds=seconds)

    def fault(self, solver: str) -> str:
        is_peer = solver in RIVAL_OF_PEER
        if self.worst_error() > (PEER_ERROR_LIMIT if is_peer else ERROR_LIMIT):
            return "the backward error is too large"
        return "" if is_peer or self.same_bits else "the repeats differ in their bits"


Results = dict[str, dict[str, Result]]  # by solver, then by matrix


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    kinds = f"a file, a generator's SPEC, or one of {', '.join(SUITE | PATTERNS)}"
    parser.add_argument("matrices", nargs="*", metavar="MATRIX", help=kinds)
    parser.add_argument("--patterns", action="store_true", help="without MATRIX, the pattern suite")
    parser.add_argument("--build", type=Path, default=ROOT / "build", help="the build folder")
    parser.add_argument("--solver", action="append", choices=SOLVERS, help="only these; repeatable")
    parser.add_argument("--repeat", type=int, default=5, help="further factors and solves to time")
    parser.add_argument("--no-solve64", action="store_true", help="skip the solves for 64 vectors")
    parser.add_argument("--ldl", action="store_true", help="make the matrices quasi-definite")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--ranks", type=int, default=cores, help="for the solvers that use MPI")
    parser.add_argument("--json", type=Path, help="also write the results to this file")
    return parser.parse_args()


def spec_of(matrix: str, folder: Path) -> str:
    """Return the generator's SPEC. For `part`, mesh the geometry unless that has been done."""
    if matrix != "part":
        return (SUITE | PATTERNS).get(matrix, matrix)
    geometry, mesh = ROOT / "matrices" / "part.geo", folder / "part.msh"
    if not mesh.exists():
        if not shutil.which("gmsh"):
            raise FileNotFoundError(f"install gmsh, or put a mesh of {geometry} at {mesh}")
        unfinished = folder / "unfinished.msh"
        subprocess.run(["gmsh", "-3", "-v", "1", geometry, "-o", unfinished], check=True)
        unfinished.replace(mesh)
    return SUITE[matrix] + str(mesh)


def mpirun(ranks: int, bound: bool = False) -> list[str]:
    """Return what goes before the program. Ranks are unbound by default, as others' threads are."""
    as_root = ["--allow-run-as-root"] if os.geteuid() == 0 else []
    binding = ["--bind-to", "hwthread:overload-allowed" if bound else "none"]
    return ["mpirun", *as_root, "--quiet", "--oversubscribe", *binding, "-n", str(ranks)]


def row(matrix: str, solver: str, cells: list[str]) -> str:
    return f"{Path(matrix).name:<17} {solver:<14}" + "".join(f"{cell:>10}" for cell in cells)


def write_results(path: Path | None, results: Results) -> None:
    if path:
        path.write_text(json.dumps(results, default=asdict, indent=2) + "\n")


def measure(
    folder: Path,
    solvers: list[str],
    matrices: list[str],
    stages: list[str],
    repeat: int,
    ranks: int,
    record: Path | None,
    is_ldl: bool = False,
) -> tuple[Results, bool]:
    """Print and record each run as it ends. Return the sound results, and whether all were."""
    results: Results = {solver: {} for solver in solvers}
    sound = True
    print(row("seconds", "", [*stages, "nnz(L)", "error", "peak MiB"]))
    for matrix in matrices:
        try:
            spec = spec_of(matrix, folder)
        except (FileNotFoundError, subprocess.CalledProcessError) as error:
            print(row(matrix, "", []), f"FAILED: {error}")
            sound = False
            continue
        for solver in solvers:
            program = folder / f"bench-{solver}"
            launcher = mpirun(ranks) if solver in ON_RANKS else []
            command = [*launcher, str(program), spec, str(repeat)]
            command += [] if "solve64" in stages else ["--no-solve64"]
            command += ["--ldl"] if is_ldl else []
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            if run.returncode != 0:
                skipped = run.returncode == NO_RESOURCE
                sound &= skipped
                cause = run.stderr.strip().removeprefix(f"{program}: ") or run.returncode
                print(row(matrix, solver, []), "skipped:" if skipped else "FAILED:", cause)
                continue
            result = Result(**json.loads(run.stdout))
            cells = [f"{result.seconds[stage]:.4f}" for stage in stages]
            cells += [f"{result.nnz_l:.2e}", f"{result.worst_error():.1e}"]
            cells += [str(result.peak_bytes >> 20)]
            fault = result.fault(solver)
            print(row(matrix, solver, cells) + (f" FAILED: {fault}" if fault else ""), flush=True)
            if fault:
                sound = False
            else:
                results[solver][matrix] = result
                write_results(record, results)
    return results, sound and any(results.values())


def print_ratios(ours: dict[str, Result], theirs: dict[str, Result], stages: list[str]) -> None:
    shared = [matrix for matrix in ours if matrix in theirs]
    if not shared:
        return
    print(f"\nTime of {theirs[shared[0]].about} over that of {ours[shared[0]].about}")
    print(row("", "", stages))
    ratios = [
        [theirs[m].seconds[stage] / ours[m].seconds[stage] for stage in stages] for m in shared
    ]
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    for label, values in [*zip(shared, ratios, strict=True), ("geometric mean", means)]:
        print(row(label, "", [f"{value:.2f}" for value in values]))


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.build / "bench"
    built = [solver for solver in SOLVERS if (folder / f"bench-{solver}").exists()]
    solvers = arguments.solver or built
    if not solvers or not set(solvers) <= set(built):
        sys.exit(f"{folder} has programs for: {', '.join(built) or 'nothing; run scripts/build'}")

    matrices = arguments.matrices or list(PATTERNS if arguments.patterns else SUITE)
    skipped = {
        "solve64": arguments.no_solve64 or arguments.repeat == 0,
        "refactor": arguments.repeat == 0,
    }
    stages = [stage for stage in STAGES if not skipped.get(stage)]
    results, sound = measure(
        folder,
        solvers,
        matrices,
        stages,
        arguments.repeat,
        arguments.ranks,
        arguments.json,
        arguments.ldl,
    )
    for theirs, ours in COMPARISONS:
        print_ratios(results.get(ours, {}), results.get(theirs, {}), stages)
    write_results(arguments.json, results)
    return 0 if sound else 1


if __name__ == "__main__":
    sys.exit(main())
