; run: irstream verify %s
; exit: 1
%pair = type { i32, ptr }

@text = constant [3 x i8] c"abc\00"
@pair = global %pair { i64 1, ptr @text }

declare i32 @printf(ptr, ...)
declare void @take(i64)

define i32 @f(i32 %n, ptr %p) {
  %wide = add i64 %n, %n
  %used = trunc i64 %wide to i32
  %field = getelementptr %pair, ptr %p, i32 0, i32 2
  %real = sext i32 %n to double
  call i32 (ptr, ...) @printf(i32 %n)
  call void @take(i32 %n)
  ret i64 0
}
