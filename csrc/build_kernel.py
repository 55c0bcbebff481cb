"""Describe the extension to cffi. `setup.py` runs this file."""

from __future__ import annotations

from pathlib import Path

from cffi import FFI

#: Undotted, so that Python never takes one copy of purefit's kernel for another's.
MODULE = "_purefit_kernel"
HEADERS = sorted(set(Path(__file__).parent.glob("*.h")) - {Path(__file__).with_name("variants.h")})


def write_binding(path: Path) -> None:
    """Write the C file that joins the kernels to Python."""
    ffi = FFI()
    for header in HEADERS:
        lines = header.read_text(encoding="utf-8").splitlines()
        ffi.cdef("\n".join(line for line in lines if not line.startswith("#")))
    ffi.set_source(MODULE, "\n".join(f'#include "{header.name}"' for header in HEADERS))
    ffi.emit_c_code(str(path))
