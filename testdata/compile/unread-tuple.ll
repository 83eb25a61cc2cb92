; The tuple is written in four parts, and in the end only the hint reads it: instruction
; selection finds that a field of no bits is 0.
define amdgpu_kernel void @k(ptr addrspace(1) %p, i1 %stores) {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %mine = getelementptr <16 x i32>, ptr addrspace(1) %p, i32 %tid
  %v = load <16 x i32>, ptr addrspace(1) %mine
  %h = call <16 x i32> @llvm.amdgcn.sched.vgpr.v16i32(<16 x i32> %v, i32 32, i32 1)
  store volatile i32 %tid, ptr addrspace(1) %p
  br i1 %stores, label %store, label %exit

store:
  %index = load volatile i32, ptr addrspace(1) %p
  %e = extractelement <16 x i32> %h, i32 %index
  %none = call i32 @llvm.amdgcn.ubfe.i32(i32 %e, i32 0, i32 0)
  store i32 %none, ptr addrspace(1) %p
  br label %exit

exit:
  ret void
}
