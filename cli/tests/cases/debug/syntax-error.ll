; run: irstream --dwarf %s
; exit: 1

define i32 @f() {
  %x = add i32 1
  ret i32 %x
}
