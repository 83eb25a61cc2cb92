; llc addresses %b from %a, so the two must stay 16 bytes apart.
define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %i) {
  %big = alloca [1100 x i32], align 4, addrspace(5)
  %a = alloca i32, align 4, addrspace(5)
  %b = alloca [64 x i32], align 16, addrspace(5)
  store volatile i32 0, ptr addrspace(5) %big
  store volatile i32 1, ptr addrspace(5) %a
  store volatile i32 7, ptr addrspace(5) %b
  %p = getelementptr inbounds [64 x i32], ptr addrspace(5) %b, i32 0, i32 %i
  %v = load volatile i32, ptr addrspace(5) %p
  store i32 %v, ptr addrspace(1) %out
  ret void
}
