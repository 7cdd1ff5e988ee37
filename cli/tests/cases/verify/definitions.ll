; run: irstream verify %s
; exit: 1
define i32 @branches(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  %x = add i32 1, 2
  br label %join
join:
  %y = mul i32 %x, %x
  %y = sub i32 %missing, %missing
  ret i32 %y
}

define i32 @edges(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %p = phi i32 [ 1, %left ]
  ret i32 %p
}
