; run: irstream barriers --format dot
; exit: 1
define void @"a \22b\22"(ptr %0, i1 %1) gc "cangjie" {
  %3 = call ptr addrspace(1) @CJ_MCC_NewArray8()
  br i1 %1, label %4, label %"back\5C"
4:
  call void @collect()
  br label %"back\5C"
"back\5C":
  call void @llvm.memmove.p1.p0.i64(ptr addrspace(1) %3, ptr %0, i64 16, i1 false)
  ret void
}
