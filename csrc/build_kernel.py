"""Describe the extension to cffi. `setup.py` runs this file.

To compile by hand: `python csrc/build_kernel.py binding.c` writes the binding and prints the flags.
"""

from __future__ import annotations

import contextlib
import re
import sys
from pathlib import Path

from cffi import FFI

#: Undotted, so that Python never takes one copy of purefit's kernel for another's.
MODULE = "_purefit_kernel"
HEADERS = sorted(set(Path(__file__).parent.glob("*.h")) - {Path(__file__).with_name("variants.h")})
#: For gcc and clang. They come after the user's CFLAGS, and so overrule them.
FLAGS = [
    "-O3",
    "-g0",
    "-std=c99",
    "-fno-fast-math",  # The exact kernels rely on each operation being rounded as written.
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fvisibility=hidden",  # One copy of purefit must never call another's functions.
]
#: Unless this follows -funsafe-math-optimizations, the linker adds code that makes the whole
#: process flush tiny numbers to zero. It is not among FLAGS, as there it slows clang's code.
LINK_FLAGS = [*FLAGS, "-fno-unsafe-math-optimizations"]
#: For MSVC, from Visual Studio 2019 16.8 on. kernels/vector.c turns off its fused
#: multiply-adds, for which it has no flag but the slow /fp:strict.
MSVC_FLAGS = [
    "/std:c11",  # Its default dialect has no `restrict`, and it has no flag for C99.
    "/fp:precise",  # It overrules a /fp:fast in the variable CL.
]
#: Flags that change the arithmetic. They are taken out, since not every one can be overruled.
ARITHMETIC_FLAG = re.compile(
    r"-Ofast|-f.*(math|fp-|precision|signed-zeros|honor-|approx-func).*"
    r"|-m(fpmath=.*(387|both).*|pc\d+|daz-ftz|recip.*)"
)


def without_arithmetic_flags(command: list[str]) -> list[str]:
    return [word for word in command if not ARITHMETIC_FLAG.fullmatch(word)]


def write_binding(path: Path) -> None:
    """Write the C file that joins the kernels to Python."""
    ffi = FFI()
    for header in HEADERS:
        lines = header.read_text(encoding="utf-8").splitlines()
        ffi.cdef("\n".join(line for line in lines if not line.startswith("#")))
    ffi.set_source(MODULE, "\n".join(f'#include "{header.name}"' for header in HEADERS))
    with contextlib.redirect_stdout(sys.stderr):  # cffi reports what it writes.
        ffi.emit_c_code(str(path))


if __name__ == "__main__":
    write_binding(Path(sys.argv[1]))
    print(*FLAGS)
