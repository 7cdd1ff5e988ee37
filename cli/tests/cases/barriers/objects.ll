; run: irstream barriers --format json %s
; exit: 1
define void @unwinds(ptr %from) gc "cangjie" personality ptr null {
entry:
  %object = call ptr addrspace(1) @CJ_MCC_NewObject()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 8, i1 false)
  invoke void @throws() to label %done unwind label %pad
pad:
  %caught = landingpad i8 cleanup
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 8, i1 false)
  br label %done
done:
  ret void
}
