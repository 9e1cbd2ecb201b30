#!/usr/bin/env python3
"""Check who includes whom in host/, mpi/ and accel/.

usage: .ci/layers.py [ROOT]
"""

import graphlib
import os
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

# Each folder of host/, and the others that it may include.
LAYERS: dict[str, set[str]] = {
    "support": set(),
    "analysis": {"support"},
    "files": {"support"},
    "factor": {"analysis", "support"},
    "cpu": {"factor", "analysis", "support"},
    "gpu": {"factor", "analysis", "support"},
    "algorithms": {"factor", "analysis", "support"},
    "api": {"cpu", "gpu", "algorithms", "factor", "analysis", "support"},
}

PARTS = ("host", "mpi", "accel")
SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*([<"])([^>"]+)[>"]')
MPI_HEADER = re.compile(r"(.*/)?mpi(-ext|cxx|o)?\.h(pp)?")
CUDA_HEADER = re.compile(
    r"(cub|cuda|nvtx3|thrust)/.*|.*\.cuh|(cu(Complex|blas|da|dss|fft|pti|rand|solver|sparse)"
    r"|cooperative_groups|driver_types|mma|nccl|nv(ml|rtc|shmem|ToolsExt)|vector_types)\w*\.h(pp)?"
)


@dataclass(frozen=True)
class Include:
    """A line that includes a header. Paths start at the repository's root."""

    source: Path
    line: int
    text: str
    name: str
    header: Path | None  # None for a header from outside the repository

    def __str__(self) -> str:
        return f"{self.source}:{self.line}: {self.text}"

    @property
    def header_part(self) -> str | None:
        return self.header.parts[0] if self.header else None


# What is wrong, and the lines that make it so.
Finding = tuple[str, list[Include]]


def find_header(root: Path, source: Path, name: str, quoted: bool) -> Path | None:
    """Search as the compiler does, and then in the parts that it must not need to search."""
    beside = [str(source.parent)] if quoted else []
    for folder in [*beside, source.parts[0], "include", *PARTS, "."]:
        path = Path(os.path.normpath(Path(folder, name)))
        if (root / path).is_file():
            return path
    return None


def read_includes(root: Path) -> Iterator[Include]:
    for path in sorted(path for part in PARTS for path in (root / part).rglob("*")):
        if path.suffix not in SUFFIXES:
            continue
        source = path.relative_to(root)
        for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
            if match := INCLUDE.match(text):
                header = find_header(root, source, match[2], quoted=match[1] == '"')
                yield Include(source, number, text.strip(), match[2], header)


def broken_rule(include: Include) -> str | None:
    """Return the rule that this line breaks by itself, if there is one."""
    part, used_part = include.source.parts[0], include.header_part
    if part == "accel":
        return f"accel/ must not include {used_part}/" if used_part in ("host", "mpi") else None
    # libaccel's own headers are CUDA's side of the seam. Its public ones lie in include/.
    if used_part == "accel" or (not include.header and CUDA_HEADER.fullmatch(include.name)):
        return f"{part}/ must include no header of CUDA or of accel/"
    if part == "host" and (used_part == "mpi" or MPI_HEADER.fullmatch(include.name)):
        return "host/ must include no header of MPI or of mpi/"
    if part == "host" and include.header and used_part == "host":
        layer, used = include.source.parts[1], include.header.parts[1]
        if layer != used and used not in LAYERS.get(layer, set()):
            return f"host/{layer} must not include host/{used}"
    return None


def broken_rules(includes: list[Include]) -> list[Finding]:
    lines = defaultdict(list)
    for include in includes:
        if rule := broken_rule(include):
            lines[rule].append(include)
    return list(lines.items())


def unknown_layers(root: Path) -> Iterator[Finding]:
    paths = (path for path in (root / "host").rglob("*") if path.suffix in SUFFIXES)
    for name in sorted({path.relative_to(root).parts[1] for path in paths} - LAYERS.keys()):
        yield f"host/{name} is in none of the layers that .ci/layers.py lists", []


def cycles_within(folder: Path, includes: list[Include]) -> Iterator[Finding]:
    """Find the cycles among a folder's own files, as one, and its subfolders, each as a whole."""

    def member(file: Path) -> Path:
        return Path(*file.parent.parts[: len(folder.parts) + 1])

    uses: dict[Path, dict[Path, list[Include]]] = defaultdict(dict)
    for include in includes:
        source, header = include.source, include.header
        if header and folder in source.parents and folder in header.parents:
            user, used = member(source), member(header)
            if user != used:
                uses[user].setdefault(used, []).append(include)
    while True:
        try:
            graphlib.TopologicalSorter(uses).prepare()
            return
        except graphlib.CycleError as error:
            cycle = error.args[1][::-1]
        lines = [line for user, used in pairwise(cycle) for line in uses[user][used]]
        yield "these folders include each other: " + " -> ".join(map(str, cycle)), lines
        # Cutting the link with the fewest lines lets the next cycle show.
        user, used = min(pairwise(cycle), key=lambda link: len(uses[link[0]][link[1]]))
        del uses[user][used]


def cycles(includes: list[Include]) -> Iterator[Finding]:
    for folder in sorted({folder for include in includes for folder in include.source.parents}):
        if folder.is_relative_to("host"):
            yield from cycles_within(folder, includes)


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]
    includes = list(read_includes(root))
    if not includes:
        sys.exit(f"{root} has no sources in host/, mpi/ or accel/")
    findings = [*unknown_layers(root), *broken_rules(includes), *cycles(includes)]
    for problem, lines in findings:
        print(problem, *lines, sep="\n  ", file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
