; llc prints these names in MIR without their quotes, and cannot read them back.
define amdgpu_kernel void @k(i1 %c) {
  %"π slot" = alloca i32, addrspace(5)
  br i1 %c, label %"then (1)", label %end

"then (1)":
  store volatile i32 1, ptr addrspace(5) %"π slot"
  br label %end

end:
  ret void
}
