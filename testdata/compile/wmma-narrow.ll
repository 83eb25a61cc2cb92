; This WMMA's result is narrower than its accumulator, whose registers therefore look free just after it.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %sums, ptr addrspace(1) %factors, ptr addrspace(1) %out, i32 %stride) {
  %thread = call i32 @llvm.amdgcn.workitem.id.x()
  %sumAt = getelementptr <8 x float>, ptr addrspace(1) %sums, i32 %thread
  %sum = load <8 x float>, ptr addrspace(1) %sumAt
  %factorAt = getelementptr <16 x bfloat>, ptr addrspace(1) %factors, i32 %thread
  %factor = load <16 x bfloat>, ptr addrspace(1) %factorAt
  %result = call <8 x bfloat> @llvm.amdgcn.wmma.bf16f32.16x16x32.bf16.v8bf16.v16bf16.v8f32(
      i1 false, <16 x bfloat> %factor, i1 false, <16 x bfloat> %factor, i16 0, <8 x float> %sum, i1 false, i1 false)
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %row = mul i32 %thread, %stride
  %resultAt = getelementptr <8 x bfloat>, ptr addrspace(1) %out, i32 %row
  store <8 x bfloat> %result, ptr addrspace(1) %resultAt
  store i32 %thread, ptr addrspace(1) %sums
  ret void
}
