; run: irstream verify %s
; What LLVM 14 wrote and LLVM 22 no longer reads.
@g = global i32 0
@flag = global i32 zext (i1 icmp ne (i32* @g, i32* null) to i32)
@pick = global i32 select (i1 icmp eq (i32* @g, i32* null), i32 1, i32 2)

define void @f() {
entry:
  callbr void asm "", "X"(i8* blockaddress(@f, %other)) to label %next [label %other]
next:
  ret void
other:
  ret void
}
