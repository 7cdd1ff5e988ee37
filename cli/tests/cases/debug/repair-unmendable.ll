; run: irstream --repair-debug %s

define void @either_unit() !dbg !4 {
  ret void
}

define void @wrong_scope() !dbg !5 {
  ret void, !dbg !7
}

!llvm.dbg.cu = !{!1, !2}
!llvm.module.flags = !{!3}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!3 = !{i32 2, !"Debug Info Version", i32 3}
!4 = distinct !DISubprogram(name: "either_unit", file: !0, line: 1, type: !6)
!5 = distinct !DISubprogram(name: "wrong_scope", file: !0, line: 5, type: !6, unit: !1)
!6 = !DISubroutineType(types: !{})
!7 = !DILocation(line: 2, scope: !4)
