; Every input that the hardware can give a kernel, and then none but the group's id.
define amdgpu_kernel void @all(ptr addrspace(1) %p) {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  %z = call i32 @llvm.amdgcn.workgroup.id.z()
  %t = call i32 @llvm.amdgcn.workitem.id.y()
  %dispatch = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %queue = call ptr addrspace(4) @llvm.amdgcn.queue.ptr()
  %id = call i64 @llvm.amdgcn.dispatch.id()
  call void asm sideeffect "; $0 $1 $2 $3 $4 $5", "s,s,v,s,s,s"(i32 %x, i32 %z, i32 %t, ptr addrspace(4) %dispatch, ptr addrspace(4) %queue, i64 %id)
  ret void
}

define amdgpu_kernel void @few() #0 {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  call void asm sideeffect "; $0", "s"(i32 %x)
  ret void
}

define amdgpu_kernel void @preloaded(ptr addrspace(1) inreg %p, i16 inreg %small, i64 inreg %wide) #0 {
  %x = call i32 @llvm.amdgcn.workgroup.id.x()
  call void asm sideeffect "; $0 $1", "s,s"(i32 %x, i64 %wide)
  ret void
}

attributes #0 = { "amdgpu-no-dispatch-ptr" "amdgpu-no-queue-ptr" "amdgpu-no-dispatch-id" "amdgpu-no-implicitarg-ptr"
  "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-flat-scratch-init" }
