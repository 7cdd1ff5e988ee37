; ModuleID = '/src/a "b".ll'
; run: irstream --dwarf
; A location names the line on which its instruction starts, and follows the line on which it ends.

declare void @may_throw()
declare i32 @personality(...)

define i32 @"odd \22name\22"(i32 %n) personality ptr @personality !prof !7
{
  switch i32 %n, label %other [
    i32 0, label %done
  ] ; a comment
other:
  invoke void @may_throw()
      to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 }
      cleanup
  resume { ptr, i32 } %caught
done:
  %r = phi i32 [ 0, %0 ], [ 1, %other ], !note !8
  ret i32 %r
}

define internal void @"\01raw"() { call void @may_throw() ret void }

!llvm.module.flags = !{}
!7 = !{!"function_entry_count", i64 1}
!8 = !{} ; no line break follows