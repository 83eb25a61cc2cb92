; 16-bit values that live round a loop, and across assembly that leaves few registers.
define amdgpu_kernel void @halves(ptr addrspace(1) %p, i32 %n) "amdgpu-num-vgpr"="8" {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %q = getelementptr <4 x half>, ptr addrspace(1) %p, i32 %t
  %v = load <4 x half>, ptr addrspace(1) %q
  %a0 = extractelement <4 x half> %v, i32 0
  %b0 = extractelement <4 x half> %v, i32 1
  %c0 = extractelement <4 x half> %v, i32 3
  br label %loop

loop:
  %i = phi i32 [ %t, %entry ], [ %next, %loop ]
  %a = phi half [ %a0, %entry ], [ %b, %loop ]
  %b = phi half [ %b0, %entry ], [ %sum, %loop ]
  %c = phi half [ %c0, %entry ], [ %product, %loop ]
  %sum = fadd half %a, %c
  %product = fmul half %sum, %b
  call void asm sideeffect "", "~{v0},~{v1},~{v2},~{v3},~{v4},~{v5},~{v6}"()
  %next = add i32 %i, 32
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit

exit:
  %low = insertelement <2 x half> poison, half %product, i32 0
  %pair = insertelement <2 x half> %low, half %b, i32 1
  store <2 x half> %pair, ptr addrspace(1) %q
  ret void
}
