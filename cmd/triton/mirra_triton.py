"""Sends the LLVM IR of Triton's AMD kernels through `mirra llc`.

    import mirra_triton
    mirra_triton.enable()  # before the first kernel is compiled
"""
import os
import re
import shutil
import subprocess
import sys

from triton.backends.amd.compiler import HIPBackend


def enable(*flags, mirra="mirra"):
    """Makes mirra generate the code of every later kernel. flags go to `mirra llc`."""
    program = shutil.which(mirra)
    if program is None:
        raise FileNotFoundError(f"cannot find {mirra}")

    def make_amdgcn(ir, metadata, options):
        metadata["name"] = re.search(r"define .*amdgpu_kernel void @(\w+)", ir).group(1)
        command = [program, "llc", "-O3", "-mcpu=" + options.arch]
        if options.enable_fp_fusion:
            command.append("-fp-contract=fast")
        result = subprocess.run([*command, *flags], input=ir, capture_output=True, encoding="utf-8")
        if result.returncode != 0:
            raise RuntimeError(f"mirra cannot compile {metadata['name']}:\n{result.stderr}")
        sys.stderr.write(result.stderr)
        return result.stdout

    # Triton's cache must not give a kernel from its own allocator, other flags or an older mirra.
    key = f"mirra-{os.stat(program).st_mtime_ns}-{flags}"
    HIPBackend.make_amdgcn = staticmethod(make_amdgcn)
    HIPBackend.hash = lambda backend: f"{backend.target}-{key}"
