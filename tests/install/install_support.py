"""Copies of the source, and empty environments to install them in."""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KERNEL = "purefit/fast/_purefit_kernel.abi3.so"

NO_COMPILER = {"CC": "no-such-compiler"}
#: A quarter of the time of a full compile, for tests of how the kernel arrives.
QUICK = {"CFLAGS": "-DPF_PLAIN"}


def run(*command, cwd, succeeds=True, **settings):
    """The command's output. It inherits none of the settings that would steer purefit."""
    steering = ("PUREFIT_", "PYTHONPATH", "MYPYPATH", "GIT_")
    inherited = {key: value for key, value in os.environ.items() if not key.startswith(steering)}
    done = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**inherited, **{key: str(value) for key, value in settings.items()}},
        capture_output=True,
        text=True,
    )
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout if succeeds else done.stdout + done.stderr


def copy_source(folder):
    """What a build reads, without anything that an earlier build has left."""
    built = shutil.ignore_patterns("__pycache__", "*.so", "*.pyd", "build-failure.txt")
    for name in ("purefit", "csrc"):
        shutil.copytree(ROOT / name, folder / name, ignore=built)
    for name in ("setup.py", "pyproject.toml", "MANIFEST.in", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def break_kernel(source):
    """A file that is compiled first, and fails."""
    (source / "csrc" / "a_mistake.c").write_text("#error planted mistake\n")


def build_wheel(source, folder, **settings):
    """With this environment's setuptools and cffi, which is quicker than pip's isolated build."""
    command = ("-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source)
    run(sys.executable, *command, cwd=source, **settings)
    (wheel,) = folder.glob("*.whl")
    return wheel


def names_in(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return archive.namelist()


class Environment:
    """A virtual environment with nothing in it, not even pip. Commands run outside any source."""

    def __init__(self, folder, wheels):
        venv.create(folder, symlinks=os.name != "nt")
        self.folder, self.wheels = folder, wheels
        self.scripts = folder / ("Scripts" if os.name == "nt" else "bin")
        self.python = self.scripts / "python"

    def pip(self, *arguments, **settings):
        alone = {
            "PIP_NO_INDEX": 1,
            "PIP_FIND_LINKS": self.wheels,
            "PIP_NO_CACHE_DIR": 1,
            "PIP_COMPILE": 0,
            "PIP_DISABLE_PIP_VERSION_CHECK": 1,
        }
        command = (sys.executable, "-m", "pip", "--python", self.python, *arguments)
        return run(*command, cwd=self.folder, **{**alone, **settings})

    def packages(self):
        return {path.name.split("-")[0] for path in self.folder.glob("**/*.dist-info")}

    def info(self):
        lines = run(self.scripts / "purefit", "info", cwd=self.folder).splitlines()
        return dict(line.split(": ", 1) for line in lines)

    def exercise(self, package="purefit", **settings):
        """Check every model, and return the backend and the folder of the copy that ran."""
        output = run(self.python, HERE / "every_model.py", package, cwd=self.folder, **settings)
        result = json.loads(output)
        return result["backend"], Path(result["file"]).parent
