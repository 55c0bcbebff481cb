"""Build purefit, with the C kernel if it compiles.

An extra cannot change a build, so the kernel is always tried; `[fast]` only adds cffi, which loads
it. PUREFIT_BUILD=pure leaves the kernel out, and PUREFIT_BUILD=require insists on it.
"""

import os
import platform
import runpy
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

runpy.run_path("purefit/__init__.py")  # It tells an old Python which version is needed.

MODE = os.environ.get("PUREFIT_BUILD") or "try"
if MODE not in ("try", "pure", "require"):
    raise SystemExit(f"PUREFIT_BUILD must be pure or require, not {MODE!r}")
CPYTHON = platform.python_implementation() == "CPython"
FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
#: One binary serves every CPython from 3.9 on, but for those without the GIL.
ABI3 = CPYTHON and not FREE_THREADED
#: pip hides a failed compile, so the reason is left in this file for `purefit info`.
NOTE = "build-failure.txt"


def missing_tool() -> "str | None":
    """What makes it pointless to try the kernel, if anything does."""
    if FREE_THREADED and sys.version_info < (3, 14):
        return "cffi needs Python 3.14 or later to run without the GIL"
    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "")
    if os.name != "nt" and compiler and not shutil.which(compiler[0]):
        return f"the C compiler {compiler[0]} was not found; install one, or name it in CC"
    if not Path(sysconfig.get_path("include"), "Python.h").is_file():
        return "Python.h was not found; install the headers of this Python"
    return None


MISSING = missing_tool() if MODE == "try" else None


class BuildPython(build_py):
    def run(self) -> None:
        # Whatever an earlier build left there would be shipped, an old kernel included.
        shutil.rmtree(Path(self.build_lib, "purefit"), ignore_errors=True)
        super().run()


class BuildKernel(build_ext):
    def run(self) -> None:
        # For an editable install this is in the source tree.
        target = Path(self.get_ext_fullpath(KERNEL.name))
        note = target.with_name(NOTE)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        note.unlink(missing_ok=True)
        failure = MISSING
        if not failure:
            try:
                super().run()
            except Exception as error:
                if MODE == "require":
                    raise
                failure = f"it failed to compile, and PUREFIT_BUILD=require shows why: {error}"
        if failure:
            note.write_text(failure, encoding="utf-8")
            self.extensions = []  # Later steps must not look for it.

    def build_extension(self, ext: Extension) -> None:
        script = runpy.run_path("csrc/build_kernel.py")
        binding = Path(self.build_temp, "binding.c")
        binding.parent.mkdir(parents=True, exist_ok=True)
        script["write_binding"](binding)
        ext.sources = [*ext.sources, str(binding)]
        if self.compiler.compiler_type == "msvc":
            ext.extra_compile_args = script["MSVC_FLAGS"]
        else:
            ext.extra_compile_args, ext.extra_link_args = script["FLAGS"], script["LINK_FLAGS"]
            for name in ("compiler_so", "linker_so"):  # They hold CC, CFLAGS and LDFLAGS.
                command = script["without_arithmetic_flags"](getattr(self.compiler, name))
                setattr(self.compiler, name, command)
        super().build_extension(ext)


KERNEL = Extension(
    "purefit.fast._purefit_kernel",
    sources=sorted(path.as_posix() for path in Path("csrc").glob("*.c")),
    depends=sorted(path.as_posix() for path in Path("csrc").glob("kernels/*")),
    include_dirs=["csrc"],
    libraries=[] if os.name == "nt" else ["m"],
    py_limited_api=ABI3,
)

setup(
    ext_modules=[] if MODE == "pure" else [KERNEL],
    # Not in pyproject.toml: where cffi has no wheel, it could not be installed without a compiler.
    setup_requires=["cffi>=1.17"] if CPYTHON and MODE != "pure" and not MISSING else [],
    cmdclass={"build_ext": BuildKernel, "build_py": BuildPython},
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if ABI3 and MODE != "pure" else {},
)
