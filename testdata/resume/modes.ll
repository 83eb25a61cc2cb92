; Floating-point modes and the attributes that go straight to the kernel's descriptor.
define amdgpu_kernel void @flushing(ptr addrspace(1) %p, float %x) #0 {
  %y = call float @llvm.canonicalize.f32(float %x)
  store float %y, ptr addrspace(1) %p
  ret void
}

define amdgpu_kernel void @rounding(ptr addrspace(1) %p, float %x) #1 {
  %y = call half @llvm.fptrunc.round.f16.f32(float %x, metadata !"round.upward")
  store half %y, ptr addrspace(1) %p
  call void @llvm.set.rounding(i32 0)
  ret void
}

define amdgpu_kernel void @trapping() #2 !reqd_work_group_size !0 {
  call void @llvm.debugtrap()
  call void @llvm.trap()
  unreachable
}

attributes #0 = { "denormal-fp-math-f32"="preserve-sign,preserve-sign" "amdgpu-ieee"="false" "amdgpu-dx10-clamp"="false" }
attributes #1 = { "denormal-fp-math"="dynamic,dynamic" "amdgpu-waves-per-eu"="2,3" "amdgpu-flat-work-group-size"="1,64" }
attributes #2 = { "amdgpu-max-num-workgroups"="8,4,2" "amdgpu-memory-bound"="true" "uniform-work-group-size"="true" }
!0 = !{i32 64, i32 2, i32 1}
