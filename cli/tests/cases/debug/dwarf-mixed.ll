; ModuleID = '/src/mixed.ll'
; run: irstream --dwarf
; A function keeps its subprogram. One with none loses the scopes of what was inlined into it.

define void @described(i32 %n) !dbg !3 {
  call void @bare(i32 %n)
  ret void, !dbg !5
}

define void @bare(i32 %n) {
entry:
    #dbg_value(i32 %n, !6, !DIExpression(), !5)
  br label %loop, !dbg !5
loop:
  br label %loop, !dbg !5, !llvm.loop !7
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "described", file: !0, line: 40, type: !4, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 41, scope: !3)
!6 = !DILocalVariable(name: "n", scope: !3)
!7 = distinct !{!7, !5, !{!"llvm.loop.mustprogress"}}
