"""Compiles kernels for gfx942, which needs no GPU, and prints what became of them as JSON."""
import json

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

import mirra_triton


@triton.jit
def matmul(A, B, C, steps):
    rows, columns = tl.arange(0, 64)[:, None], tl.arange(0, 64)[None, :]
    total = tl.zeros((64, 64), tl.float32)
    for step in range(steps):
        tile = 4096 * step + 64 * rows + columns
        total += tl.dot(tl.load(A + tile), tl.load(B + tile))
    tl.store(C + 64 * rows + columns, total)


@tl.core.extern
def pin(x, register, _semantic=None):
    name = "llvm.amdgcn.sched.vgpr.f32"
    types = {(tl.float32, tl.int32, tl.int32): (name, tl.float32)}
    return tl.core.extern_elementwise("", "", [x, register, 1], types, is_pure=True, _semantic=_semantic)


@triton.jit
def square(X):
    at = X + tl.arange(0, 256)
    x = pin(tl.load(at), 42)
    tl.store(at, x * x)


def build(kernel, **signature):
    try:
        compiled = triton.compile(ASTSource(kernel, signature), target=GPUTarget("hip", "gfx942", 64))
    except RuntimeError as error:
        return {"error": str(error)}
    return {"name": compiled.name, "assembly": compiled.asm["amdgcn"], "object": compiled.asm["hsaco"][1:4].decode()}


def build_matmul():
    return build(matmul, A="*fp16", B="*fp16", C="*fp32", steps="i32")


results = {"plain": build_matmul()}
mirra_triton.enable("-max-vgprs=24")
results["capped"] = build_matmul()
results["refused"] = build(square, X="*fp32")
mirra_triton.enable()
results["pinned"] = build(square, X="*fp32")
print(json.dumps(results))
