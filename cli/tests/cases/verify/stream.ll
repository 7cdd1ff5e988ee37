; run: irstream verify --format json
; exit: 1
; ModuleID = 'first'
source_filename = "first.c"
define i32 @main() {
  ret i32 0, !note !0
}
!0 = !{}
; ModuleID = 'second'
source_filename = "second.c"
define i32 @main() {
  ret void, !note !0
}
!0 = !{}
