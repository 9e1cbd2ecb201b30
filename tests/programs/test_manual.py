"""That the manual's tables of features, its recipes and its links are true."""

import re
import unittest

from harness import BUILD, HAS_MPI, MPIRUN, ROOT, SAMPLE, STAND_IN, ProgramTest, preloading, run
from test_python import PACKAGE, PackageTest

if (PACKAGE / "cholfact").exists():
    import cholfact
    import numpy as np

DOCS = ROOT / "docs"


def table_under(heading):
    section = (DOCS / "features.md").read_text().split(f"## {heading}")[1].split("\n## ")[0]
    lines = [line.strip("|").split("|") for line in section.splitlines() if line.startswith("| ")]
    names, *rows = ([cell.strip(" `") for cell in line] for line in lines)
    return [dict(zip(names, row, strict=True)) for row in rows]


def plain(name):
    """Return what a feature's names in all languages have in common."""
    return re.sub(r"^cholfact_|[-_]|32$", "", name.lower())


def declared_in(*headers):
    code = " ".join((ROOT / "include" / "cholfact" / name).read_text() for name in headers)
    return set(
        re.findall(r"\w+", re.sub(r"//.*|#include.*|/\*(?s:.*?)\*/|^ *!.*", "", code, flags=re.M))
    )


def python_names():
    classes = cholfact, cholfact.Factor, cholfact._hermitian
    return {name for each in classes for name in dir(each)} | set(cholfact.analyze.__kwdefaults__)


class Languages(PackageTest):
    def test_each_name_exists_and_each_dash_is_an_absence(self):
        shared = (ROOT / "include" / "cholfact" / "solver.hpp").read_text()
        before_solver = set(re.findall(r"\w+", re.sub("//.*", "", shared).split("API Solver")[0]))
        in_fortran = declared_in("cholfact.f90")
        known = {
            "Command line": set(re.findall(r"--[\w-]+|MATRIX", run("cholfact", "--help").stdout)),
            "C++": declared_in("solver.hpp", "batch.hpp", "files.hpp"),
            "C++ across ranks": declared_in("mpi.hpp", "files.hpp") | before_solver,
            "C and Fortran": declared_in("cholfact.h") & in_fortran,
            "Eigen": declared_in("eigen.hpp", "eigen_base.hpp") | {"solve"},  # Eigen's own
            "Python": python_names(),
        }
        rows = table_under("In each language")
        self.assertGreater(len(rows), 20)
        for row in rows:
            for language, names in known.items():
                with self.subTest(row["Feature"], language=language):
                    own = {plain(name) for name in names}
                    if row[language] != "–":
                        self.assertIn(plain(row[language]), own)
                    else:
                        self.assertNotIn(plain(row["C++"].replace("–", row["Python"])), own)

    def test_the_recipes_in_python_run(self):
        names = {"cholfact": cholfact, "np": np, "unknowns": self.n, "constraints": 0}
        names |= {"K": self.A, "Q": self.A, "b": self.b[:, 0], "residual": self.b[:, 0]}
        for code in re.findall(r"```python\n(.*?)```", (DOCS / "recipes.md").read_text(), re.S):
            exec(code, names)
        self.assert_solves(names["mean"], self.A, self.b[:, 0])
        noise = names["sample"] - names["mean"]
        self.assertAlmostEqual(noise @ self.A @ noise / self.n, 1, delta=0.7)


class BackEnds(ProgramTest):
    def test_each_feature_works_on_each(self):
        gpu = ["cholfact-cpu", "--accel", "on"]
        ways = [["cholfact-cpu"], gpu, [*gpu, "--accel-mode", "offload", "--accel-cutoff", 0]]
        if HAS_MPI and MPIRUN:
            ways.append([MPIRUN, "-n", 2, BUILD / "bin" / gpu[0], *gpu[1:]])
        rows = table_under("On each back end")
        self.assertGreater(len(rows), 5)
        for row in rows:
            flags = [self.folder / "out" if w == "FILE" else w for w in row["Flags"].split()]
            for way in ways:
                with self.subTest(row["Feature"], way=way):
                    more = "-o", self.folder / "x", SAMPLE
                    report = self.report(*way, *flags, *more, env=preloading(STAND_IN))
                    self.assertEqual(report["accel"]["used"], "on" in way)
                    self.assertLessEqual(report["backward_error"], 1e-14)


class Links(unittest.TestCase):
    def test_each_leads_to_a_file_and_a_heading(self):
        for page in [ROOT / "README.md", *DOCS.glob("*.md")]:
            for path, anchor in re.findall(r"\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
                with self.subTest(page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
                        slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]
                        self.assertIn(anchor, slugs)
