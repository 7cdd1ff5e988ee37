; run: irstream --repair-debug %s

declare !dbg !10 void @declared()

define void @by_file() !dbg !4 {
  ret void
}

define void @by_scope() !dbg !5 {
  ret void
}

define void @flagged_as_declaration() !dbg !6 {
  ret void
}

define void @unattached() {
  ret void, !dbg !8
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!9}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: Full)
!2 = !DIFile(filename: "b.c", directory: "/src")
!3 = distinct !DICompileUnit(language: DW_LANG_C, file: !2)
!4 = !DISubprogram(name: "by_file", file: !2, line: 1, spFlags: DISPFlagDefinition)
!5 = distinct !DISubprogram(name: "by_scope", scope: !1, type: null, unit: null)
!6 = distinct !DISubprogram(name: "flagged_as_declaration", spFlags: DISPFlagOptimized, unit: !1)
!7 = distinct !DISubprogram(name: "unattached", file: !0, line: 7, unit: !1)
!8 = !DILocation(line: 8, scope: !7)
!9 = !{i32 2, !"Debug Info Version", i32 2}
!10 = distinct !DISubprogram(name: "declared", unit: !1)
