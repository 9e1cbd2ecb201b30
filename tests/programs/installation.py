"""The set-up of the tests that need an installed cholfact."""

import re
import shutil
import tempfile
from pathlib import Path

from harness import BUILD, ProgramTest, checked


class InstalledTest(ProgramTest):
    """Unpacks the build's CPack archive, and moves it to `prefix`."""

    @classmethod
    def setUpClass(cls):
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.scratch = Path(scratch.name)
        # For Make, CPack would first build every target, also beside another test that does so.
        as_built = ["-D", "CPACK_CMAKE_GENERATOR=Ninja"]
        checked("cpack", "--config", BUILD / "CPackConfig.cmake", *as_built, "-B", cls.scratch)
        (package,) = cls.scratch.glob("*.tar.gz")
        checked("tar", "-xf", package, "-C", cls.scratch)
        unpacked = cls.scratch / package.name.removesuffix(".tar.gz")
        cls.prefix = unpacked.rename(cls.scratch / "moved prefix")
        cls.libraries = next(cls.prefix.rglob("libcholfact.so")).parent

    def loaded_by(self, program):
        """Return the project's libraries that a program loads, which must be the installed ones."""
        found = re.findall(r"(lib(?:cholfact|accel)\w*)\S* => (.*) \(0x", checked("ldd", program))
        self.assertEqual({Path(path).resolve().parent for _, path in found}, {self.libraries})
        return {name for name, _ in found}

    def configure(self, project):
        """Configure a copy of a CMake project against the prefix, and return its build folder."""
        source = shutil.copytree(project, self.folder / "source")
        build = self.folder / "build"
        checked("cmake", "-S", source, "-B", build, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        return build

    def install_python_component(self):
        """Install what CMake gives to a wheel, and return the package's folder."""
        if not (BUILD / "python" / "cholfact").exists():
            self.skipTest("the Python module was not built")
        checked("cmake", "--install", BUILD, "--prefix", self.folder, "--component", "python")
        return self.folder.resolve() / "cholfact"
