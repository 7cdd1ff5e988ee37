; run: irstream verify %s
; exit: 1
@broken = globl i32 0

define i32 @f() {
entry:
  %a = load i32 @broken
  %b = add i32 %a, %c
  brr label %done
done:
  %p = phi i32 [ %b, %entry ]
  store i32 %p, ptr @broken, !note !0
  ret i32 %p
}

!0 = !{i32 1,}
