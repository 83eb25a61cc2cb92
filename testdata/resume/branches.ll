; Branches that are too long for their encoding, and a loop that asks for alignment.
define amdgpu_kernel void @k(ptr addrspace(1) %p, i32 %n) {
entry:
  %skip = icmp eq i32 %n, 0
  br i1 %skip, label %end, label %loop, !prof !0

loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void asm sideeffect ".space 140000", ""()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %end, !llvm.loop !1

end:
  store i32 1, ptr addrspace(1) %p
  ret void
}

!0 = !{!"branch_weights", i32 1, i32 99}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.align", i32 64}
