; ModuleID = '/src/summary.ll'
; run: irstream --dwarf
; New nodes go before a summary, after which LLVM cannot read them.

define void @f() {
  ret void
}

^0 = flags: 8
