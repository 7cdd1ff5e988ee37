; run: irstream --strip-debug %s

define i32 @f(i32* %0) !dbg !3 {
  call void @llvm.dbg.value(metadata i32* %0, metadata !6, metadata !DIExpression()), !dbg !5
  %2 = load i32, i32* %0 , !dbg !5
  tail call void @"llvm.dbg.value"(metadata !7, metadata !6, metadata !DIExpression()), !dbg !5
  ret i32 %2, !dbg !5
}

; Function Attrs: nounwind
declare void @llvm.dbg.value(metadata, metadata, metadata) nounwind

!llvm.dbg.cu = !{ !1 }
!llvm.module.flags = !{ !2 }
!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0, emissionKind: FullDebug)
!2 = !{ i32 2, !"Debug Info Version", i32 3 }
!3 = distinct !DISubprogram(name: "f", file: !0, line: 1, type: !4, unit: !1)
!4 = !DISubroutineType(types: !{})
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocalVariable(name: "p", scope: !3)
!7 = !{}
