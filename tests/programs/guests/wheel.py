"""Solves with the installed wheel, and checks that it is whole and needs nothing of the system."""

import importlib.metadata
import re
import sys
from pathlib import Path

import cholfact
import numpy as np
from scipy import sparse

line = sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(20, 20))
A, b = sparse.kronsum(sparse.kronsum(line, line), line), np.ones(8000)
for ordering in "nd", "metis", "amd":
    factor = cholfact.cholesky(A, ordering_method=ordering)
    assert abs(A @ factor.solve(b) - b).max() < 1e-11, ordering
assert abs(factor.inverse_diagonal()[0] - factor.solve(np.eye(8000, 1))[0, 0]) < 1e-13

with open("/proc/self/maps") as maps:
    mapped = {Path(each.split(maxsplit=5)[-1].strip()) for each in maps}
ours = re.compile(r"blas|lapack|metis|amd|suitesparse|cholfact|accel|cudart")
libraries = {path for path in mapped if ".so" in path.name and ours.search(path.name)}
foreign = [path for path in libraries if not path.is_relative_to(sys.prefix)]
assert not foreign, foreign
bundled = [path.name for path in Path(cholfact.__file__).parents[1].glob("cholfact.libs/*")]
noticed = {"libamd", "libgomp", "libmetis", "libsuitesparseconfig"}
assert {name.partition("-")[0] for name in bundled} == noticed, bundled
for name in "libaccel", "libamd", "libmetis":
    assert any(path.name.startswith(name) for path in libraries), name

package = importlib.metadata.distribution("cholfact")
assert package.metadata["License-Expression"] == "BSD-3-Clause"
folders = {part for path in package.files for part in path.parts}
assert {"LICENSE", "NOTICES.md", "libopenblas", "libamd", "metis", "nanobind"} <= folders
print(f"The wheel solves by itself: {factor!r}")
