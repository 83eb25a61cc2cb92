target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out) convergent  {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %tid
  %x0 = load i32, ptr addrspace(1) %p
  %x = call i32 @llvm.amdgcn.sched.vgpr.i32(i32 %x0, i32 42, i32 0)
%t = call token @llvm.experimental.convergence.anchor()
 %r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %tid) [ "convergencectrl"(token %t) ]
  %s = call i32 @llvm.amdgcn.sched.sgpr.i32(i32 %r, i32 20, i32 1)
  store volatile i32 %s, ptr addrspace(1) %out
  store i32 %x, ptr addrspace(1) %p
  ret void
}
