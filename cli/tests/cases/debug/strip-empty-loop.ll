; run: irstream --strip-debug %s
; LLVM reads an empty loop node only while the module has its version flag.

define void @f() {
  br label %1
1:
  br label %1, !llvm.loop !1
}

!llvm.module.flags = !{!0}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !{}
