; Whole-wave scans, waterfall loops, calls and enough pressure to spill.
declare i32 @llvm.amdgcn.workitem.id.x()
declare void @ext(i32)
declare <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32>, i32, i32, i32)
define amdgpu_kernel void @atomic(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %g = getelementptr i32, ptr addrspace(1) %q, i32 %id
  %v = load i32, ptr addrspace(1) %g
  %c = icmp sgt i32 %v, %n
  br i1 %c, label %t, label %e
t:
  %r = atomicrmw add ptr addrspace(1) %p, i32 %v syncscope("agent") monotonic
  %f = bitcast i32 %r to float
  %r2 = atomicrmw max ptr addrspace(1) %p, i32 %r syncscope("agent") monotonic
  br label %e
e:
  %x = phi i32 [%r2, %t], [7, %0]
  %y = add i32 %x, %v
  store i32 %y, ptr addrspace(1) %g
  ret void
}
define i32 @wwmcall(ptr addrspace(1) inreg %p, i32 %v, i32 inreg %s1, i32 inreg %s2) {
  %r = atomicrmw add ptr addrspace(1) %p, i32 %v syncscope("agent") monotonic
  call void @ext(i32 %r)
  call void asm sideeffect "", "~{s[34:39]},~{s[48:55]},~{s[64:71]},~{s[80:87]},~{s[96:99]},~{v40},~{v41}"()
  call void @ext(i32 %s1)
  call void @ext(i32 %s2)
  ret i32 %r
}
define float @waterfall(<4 x i32> %rsrc, i32 %i, <16 x float> %vec, ptr %fp, i32 %n, <40 x float> %big) {
entry:
  br label %l
l:
  %k = phi i32 [0, %entry], [%k1, %l]
  %acc = phi float [0.0, %entry], [%s3, %l]
  %w = phi <16 x float> [%vec, %entry], [%w1, %l]
  %a = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %rsrc, i32 %k, i32 0, i32 0)
  %e = extractelement <4 x float> %a, i32 1
  %w1 = insertelement <16 x float> %w, float %e, i32 %i
  %x = extractelement <16 x float> %w1, i32 %n
  %s = fadd float %x, %acc
  %s2 = call float %fp(float %s)
  %b = extractelement <40 x float> %big, i32 35
  %s3 = fadd float %s2, %b
  %k1 = add i32 %k, 1
  %c = icmp slt i32 %k1, %n
  br i1 %c, label %l, label %d
d:
  %kf = sitofp i32 %k to float
  %r = fadd float %s3, %kf
  ret float %r
}
