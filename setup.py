"""Build purefit, with the C kernel if it compiles.

An extra cannot change a build, so the kernel is always tried; `[fast]` only adds cffi, which loads
it. PUREFIT_BUILD=pure leaves the kernel out, and PUREFIT_BUILD=require insists on it.
"""

from __future__ import annotations

import os
import platform
import runpy
import shutil
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.command.build_py import build_py

MODE = os.environ.get("PUREFIT_BUILD") or "try"
if MODE not in ("try", "pure", "require"):
    raise SystemExit(f"PUREFIT_BUILD must be pure or require, not {MODE!r}")
#: One binary serves every CPython from 3.9 on, but for those without the GIL.
ABI3 = platform.python_implementation() == "CPython" and not sysconfig.get_config_var(
    "Py_GIL_DISABLED"
)
#: The exact kernels rely on each operation being rounded as written.
FLAGS = ["-O3", "-std=c99", "-ffp-contract=off", "-fno-fast-math", "-fno-math-errno", "-g0"]


class BuildPython(build_py):
    def run(self) -> None:
        # Whatever an earlier build left there would be shipped, an old kernel included.
        shutil.rmtree(Path(self.build_lib, "purefit"), ignore_errors=True)
        super().run()


class BuildKernel(build_ext):
    def build_extension(self, ext: Extension) -> None:
        target = Path(self.get_ext_fullpath(ext.name))
        note = target.with_name("build-failure.txt")
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        note.unlink(missing_ok=True)
        binding = Path(self.build_temp, "binding.c")
        binding.parent.mkdir(parents=True, exist_ok=True)
        try:
            runpy.run_path("csrc/build_kernel.py")["write_binding"](binding)
            ext.sources = [*ext.sources, str(binding)]
            ext.extra_compile_args = [] if self.compiler.compiler_type == "msvc" else FLAGS
            super().build_extension(ext)
        except Exception as error:
            if MODE == "require":
                raise
            # pip hides this failure, so leave it where `purefit info` will find it.
            note.write_text(str(error), encoding="utf-8")


KERNEL = Extension(
    "purefit.fast._purefit_kernel",
    sources=sorted(path.as_posix() for path in Path("csrc").glob("*.c")),
    include_dirs=["csrc"],
    libraries=[] if os.name == "nt" else ["m"],
    py_limited_api=ABI3,
    optional=MODE != "require",
)

setup(
    ext_modules=[] if MODE == "pure" else [KERNEL],
    cmdclass={"build_ext": BuildKernel, "build_py": BuildPython},
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if ABI3 and MODE != "pure" else {},
)
