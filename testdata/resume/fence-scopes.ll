; llc deletes the unused load, and with it the first mention of a scope.
define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %c) {
  %unused = load atomic i32, ptr addrspace(1) %p syncscope("wavefront") unordered, align 4
  store i32 1, ptr addrspace(1) %p
  fence syncscope("agent") release
  br i1 %c, label %then, label %1

then:
  store atomic i32 2, ptr addrspace(1) %p syncscope("workgroup") monotonic, align 4
  fence syncscope("workgroup") release
  br label %1

1:
  store volatile i32 3, ptr addrspace(1) %p
  fence syncscope("agent-one-as") acquire
  fence syncscope("workgroup") acquire
  %x = load volatile i32, ptr addrspace(1) %p
  ret void
}
