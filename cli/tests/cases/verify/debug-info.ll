; run: irstream verify %s
; exit: 1
define void @f() !dbg !2 {
  call void @g()
  ret void, !dbg !5
}

define void @g() !dbg !3 {
  ret void, !dbg !5
}

!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/src")
!2 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !4, unit: !0)
!3 = distinct !DISubprogram(name: "g", file: !1, line: 5, unit: !0)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 6, scope: !3)
