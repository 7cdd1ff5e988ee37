; ModuleID = '/src/windows.ll'
; run: irstream --dwarf
; New ids go into the gaps when the highest is taken.
target triple = "x86_64-pc-windows-msvc"

define void @f() {
  ret void
}

!llvm.module.flags = !{!4294967295}
!unused = !{!1}
!1 = !{}
!4294967295 = !{i32 1, !"wchar_size", i32 2}
