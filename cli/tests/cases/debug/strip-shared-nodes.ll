; run: irstream --strip-debug %s
; A debug node stays if other metadata needs it, unless it leads to a compile unit.

declare ptr @llvm.preserve.struct.access.index.p0.p0(ptr, i32, i32)

define ptr @f(ptr %p) !dbg !3 !origin !3 {
  %field = call ptr @llvm.preserve.struct.access.index.p0.p0(ptr elementtype({ i32 }) %p, i32 0, i32 0), !dbg !5, !llvm.preserve.access.index !6
  ret ptr %field, !dbg !5
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!index = !{!1, !7}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !0, line: 1, type: !4, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DICompositeType(tag: DW_TAG_structure_type, name: "s", file: !0, size: 32)
!7 = !{!"f", !3}
