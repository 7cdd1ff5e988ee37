; run: irstream --strip-debug %s

@g = global i32 0, !dbg !10, !type !20
@text = constant [8 x i8] c"!dbg !10"

declare !dbg !12 ptr @allocate()

define i32 @f(i32 %n) !dbg !3 !prof !21 {
  %slot = alloca i32, !DIAssignID !13
    #dbg_assign(i1 poison, !6, !DIExpression(), !13, ptr %slot, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %n), !6, !DIExpression(DW_OP_LLVM_arg, 0), !5) ; this comment stays
  %p = call ptr @allocate(), !dbg !5, !heapallocsite !14
  %v = load i32, ptr %p, !dbg !DILocation(line: 2, scope: !3), !invariant.load !7
  ret i32 %v, !dbg !5
}

!llvm.dbg.cu = !{!1}
!llvm.module.flags = !{!2, !22, !8, !9}
!llvm.ident = !{!23}

!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !0,
                             emissionKind: FullDebug, globals: !{!10})
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !0, line: 1, type: !4, unit: !1, retainedNodes: !7)
!4 = !DISubroutineType(types: !15)
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILocalVariable(name: "n", scope: !3)
!7 = !{}
!8 = !{i32 7, !"Dwarf Version", i32 5}
!9 = !{i32 3, !"needs", !{!"Dwarf Version", i32 5}}
!10 = !DIGlobalVariableExpression(var: !11, expr: !DIExpression())
!11 = distinct !DIGlobalVariable(name: "g", type: !14)
!12 = !DISubprogram(name: "allocate", type: !4, spFlags: 0)
!13 = distinct !DIAssignID()
!14 = !DIBasicType(name: "int", size: 32)
!15 = !{null}
!16 = !{!6}
!20 = !{i64 0, !"kind"}
!21 = !{!"function_entry_count", i64 1}
!22 = !{i32 1, !"wchar_size", i32 4}
!23 = !{!"a compiler"}
!24 = !{!"used by nothing"}
