; run: irstream --split-structs --verify-ir 
; One pointer per field that is used; byval as a copy, with the attributes that it breaks.
target datalayout = "e-i64:64"

%pair = type { i32, [2 x i64] }

define internal i32 @by_value(ptr byval(%pair) align 8 %v) #0 {
entry:
  %x = load i32, ptr %v
  ret i32 %x
}

define internal void @make(ptr noalias sret(%pair) %out, ptr %unused, i32 %n) {
  store i32 %n, ptr %out
  ret void
}

define internal void @bump(ptr align 8 dereferenceable(4) %n) {
  %old = atomicrmw add ptr %n, i32 1 seq_cst, align 4
  ret void
}

define i32 @f(i32 %n, ptr %elsewhere) personality ptr @f {
entry:
  %a = alloca %pair
  %b = alloca [2 x %pair]
  %second = getelementptr %pair, ptr %b, i64 1
  call void (ptr, ptr, i32) @make(ptr sret(%pair) %a, ptr %a, i32 %n)
  switch i32 %n, label %done [ i32 0, label %join
                               i32 1, label %join ]
done:
  invoke void @make(ptr sret(%pair) %second, ptr null, i32 2) to label %join unwind label %failed
join:
  %p = phi ptr [ %second, %entry ], [ %second, %entry ], [ %a, %done ]
  call void @bump(ptr %p)
  call void @bump(ptr %elsewhere)
  %r = tail call i32 @by_value(ptr byval(%pair) align 8 %p) memory(none)
  ret i32 %r
failed:
  %pad = landingpad i32 cleanup
  ret i32 0
}

attributes #0 = { nounwind memory(none) }
