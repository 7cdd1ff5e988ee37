; run: irstream --repair-debug %s

declare void @g()
declare i32 @personality(...)
declare void @llvm.dbg.value(metadata, metadata, metadata)

define void @f(i32 %n) personality ptr @personality !dbg !3 {
  call void @g() ; first in its block: the subprogram's line
  %a = add i32 %n, 1, !dbg !5
  %b = add i32 %a, 1 ; not a call
  call void @g() ; the previous location
  %c = add i32 %b, 1, !dbg !DILocation(line: 0, scope: !3)
  call void @g() ; never line 0
  %d = add i32 %c, 1, !dbg !8
  call void @llvm.dbg.value(metadata i32 %d, metadata !6, metadata !DIExpression()) ; not in @inlined
  br label %next, !dbg !5
next:
  invoke void @g()
      to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  unreachable
done:
  ret void
}

define void @without_debug_info() {
  call void @g()
  ret void
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !0, line: 40, type: !4, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 41, scope: !3)
!6 = !DILocalVariable(name: "d", scope: !3)
!7 = distinct !DISubprogram(name: "inlined", file: !0, line: 10, type: !4, unit: !1)
!8 = !DILocation(line: 11, scope: !7, inlinedAt: !5)
