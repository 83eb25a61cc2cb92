; Whole-wave code in a callee, which must save every thread of its registers.
define i32 @sum(i32 %x) {
  %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %x, i32 0)
  %twice = add i32 %all, %all
  %r = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %twice)
  ret i32 %r
}
