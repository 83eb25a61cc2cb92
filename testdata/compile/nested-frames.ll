; outer and inner each need a register in which llc can keep their caller's frame
; pointer. With waves of 32 it would choose vcc_hi for both. k stores 10 + 20 + 3*7.
define internal i32 @leaf(i32 %x) noinline norecurse {
  call void asm sideeffect "", "~{s[0:15]},~{s[16:23]},~{s[24:27]},~{s[28:29]}"()
  %y = mul i32 %x, 3
  ret i32 %y
}

define internal i32 @inner(i32 %x) noinline norecurse {
  %slot = alloca i32, addrspace(5)
  store volatile i32 20, ptr addrspace(5) %slot
  %y = call i32 @leaf(i32 %x)
  %z = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %y, %z
  ret i32 %sum
}

define internal i32 @outer(i32 %x) noinline norecurse {
  %slot = alloca i32, addrspace(5)
  store volatile i32 5, ptr addrspace(5) %slot
  %y = call i32 @inner(i32 %x)
  ret i32 %y
}

define internal i32 @top(i32 %x) noinline norecurse {
  %slot = alloca i32, addrspace(5)
  store volatile i32 10, ptr addrspace(5) %slot
  %y = call i32 @outer(i32 %x)
  %z = load volatile i32, ptr addrspace(5) %slot
  %sum = add i32 %y, %z
  ret i32 %sum
}

define amdgpu_kernel void @k(ptr addrspace(1) %p) {
  %x = load volatile i32, ptr addrspace(1) %p
  %r = call i32 @top(i32 %x)
  store i32 %r, ptr addrspace(1) %p
  ret void
}
