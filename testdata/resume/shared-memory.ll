; A callee that finds LDS through a table, and dynamic LDS both in a kernel and behind a call.
@a = internal addrspace(3) global [5 x i32] poison
@b = internal addrspace(3) global i64 poison, align 32
@dynamic = external addrspace(3) global [0 x i32], align 16

define void @shared() noinline {
  store volatile i32 1, ptr addrspace(3) @a
  store volatile i32 2, ptr addrspace(3) @dynamic
  ret void
}

define amdgpu_kernel void @first() {
  call void @shared()
  ret void
}

define amdgpu_kernel void @second() {
  store volatile i64 3, ptr addrspace(3) @b
  call void @shared()
  ret void
}

define amdgpu_kernel void @direct() {
  store volatile i32 4, ptr addrspace(3) @dynamic
  ret void
}
