; A realigned frame, a dynamic one, a tail call, recursion and a call through a pointer.
declare void @external(ptr addrspace(5))

define void @realigned() {
  %a = alloca i32, align 256, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %a
  ret void
}

define void @tail() {
  tail call void @realigned()
  ret void
}

define internal void @recursive() noinline {
  call void @recursive()
  call void asm sideeffect "", ""()
  ret void
}

define amdgpu_kernel void @dynamic(i32 %n) {
  %a = alloca i32, i32 %n, align 64, addrspace(5)
  store volatile i32 1, ptr addrspace(5) %a
  ret void
}

define amdgpu_kernel void @calls(ptr %f) {
  call void @recursive()
  call void %f()
  ret void
}
