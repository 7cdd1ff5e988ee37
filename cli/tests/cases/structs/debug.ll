; run: irstream --split-structs --verify-ir 
; Each field is a fragment of its variable; a split pointer is optimised out.
target datalayout = "e-i64:64"

@g = internal global { i32, i32 } zeroinitializer, !dbg !5

define void @f() !dbg !7 {
  %s = alloca { i32, i32 }
    #dbg_declare(ptr %s, !8, !DIExpression(), !10)
    #dbg_value(ptr %s, !9, !DIExpression(), !10)
  store i64 1, ptr %s, !dbg !10
  ret void, !dbg !10
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}

!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug, globals: !{!5})
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DICompositeType(tag: DW_TAG_structure_type, name: "P", size: 64, elements: !{})
!4 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !3)
!5 = !DIGlobalVariableExpression(var: !6, expr: !DIExpression())
!6 = distinct !DIGlobalVariable(name: "g", scope: !0, type: !4, isLocal: true, isDefinition: true)
!7 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!8 = !DILocalVariable(name: "s", scope: !7, type: !3)
!9 = !DILocalVariable(name: "p", scope: !7, type: !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !3, size: 64))
!10 = !DILocation(line: 1, scope: !7)
