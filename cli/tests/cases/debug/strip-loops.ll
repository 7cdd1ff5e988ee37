; run: irstream --strip-debug %s

define void @f(i1 %again) !dbg !3 {
  br label %only_locations
only_locations:
  br i1 %again, label %only_locations, label %with_hint, !dbg !5, !llvm.loop !6
with_hint:
  br i1 %again, label %with_hint, label %nested, !llvm.loop !7
nested:
  br i1 %again, label %nested, label %no_locations, !llvm.loop !9
no_locations:
  br label %no_locations, !llvm.loop !12
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2}
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !0, line: 1, type: !4, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = distinct !{!6, !5, !5}
!7 = distinct !{!7, !5, !DILocation(line: 3, scope: !3), !8}
!8 = !{!"llvm.loop.mustprogress"}
!9 = distinct !{!9, !5, !10}
!10 = !{!"llvm.loop.unroll.followup_all", !11, !6}
!11 = distinct !{!11, !5, !8}
!12 = distinct !{!12}
