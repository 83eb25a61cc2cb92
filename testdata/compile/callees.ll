; k keeps 12 values across a call. The callee has a frame and a call of its own, so
; llc adds registers to it after mirra.
define internal i32 @leaf(i32 %x) noinline norecurse {
  call void asm sideeffect "", "~{v2},~{s8}"()
  %y = mul i32 %x, 3
  ret i32 %y
}

define internal i32 @middle(i32 %x) noinline norecurse {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  %y = call i32 @leaf(i32 %x)
  %z = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %y, %z
  ret i32 %sum
}

define amdgpu_kernel void @k(ptr addrspace(1) %p) #0 {
  %kept = load volatile <12 x i32>, ptr addrspace(1) %p
  %first = extractelement <12 x i32> %kept, i32 1
  %r = call i32 @middle(i32 %first) #0
  %all = insertelement <12 x i32> %kept, i32 %r, i32 0
  store volatile <12 x i32> %all, ptr addrspace(1) %p
  ret void
}

attributes #0 = { "amdgpu-agpr-alloc"="0" }
