; ModuleID = '/src/summary.ll'
; run: irstream --dwarf
; A summary describes the module as it was, so a pass drops it.

define void @f() {
  ret void
}

^0 = flags: 8
^1 = gv: (name: "f") ; guid = 14740650423002898831
