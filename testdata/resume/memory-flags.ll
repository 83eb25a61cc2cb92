; What memory operands say about caches, ordering and aliasing.
@table = internal addrspace(4) constant [2 x i32] [i32 1, i32 2]

define amdgpu_kernel void @k(ptr addrspace(1) %p, ptr %flat, ptr addrspace(8) %buffer, i32 %i) {
  %a = load volatile i32, ptr addrspace(1) %p, !range !2
  store i32 %a, ptr addrspace(1) %p, !nontemporal !0
  %b = load atomic i32, ptr addrspace(1) %p syncscope("agent") acquire, align 4
  store atomic i32 %b, ptr %flat syncscope("workgroup-one-as") release, align 4
  %c = atomicrmw xchg ptr %flat, i32 %i syncscope("agent") seq_cst, !noalias.addrspace !1
  %d = load i32, ptr %flat, !amdgpu.last.use !3
  call void @llvm.amdgcn.raw.ptr.buffer.store.i32(i32 %d, ptr addrspace(8) %buffer, i32 0, i32 0, i32 -2147483648)
  store volatile ptr addrspace(4) @table, ptr addrspace(1) %p
  ret void
}

!0 = !{i32 1}
!1 = !{i32 5, i32 6}
!2 = !{i32 0, i32 100}
!3 = !{}
