; Each object is kept, for the reason in the comment on the line that gives it.
target datalayout = "e-i64:64"
module asm "call spoken"

%p = type { i32, i32 }
$group = comdat any

@visible = global %p zeroinitializer ; other modules can see it
@placed = internal global %p zeroinitializer, section "s" ; has a section
@group = internal global %p zeroinitializer, comdat ; a comdat
@spoken = internal global %p zeroinitializer ; assembly names it
@vast = internal global <{ i8, [999999999 x i8] }> <{ i8 1, [999999999 x i8] zeroinitializer }> ; initialiser cannot be cut
@idle = internal global %p zeroinitializer ; nothing uses it
@used = internal global %p zeroinitializer
@aliased = internal global %p zeroinitializer
@llvm.used = appending global [1 x ptr] [ptr @used], section "llvm.metadata" ; holds its address
@alias = alias %p, ptr @aliased ; holds its address
@hook = global ptr @taken ; address is taken

declare void @declared(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
define void @external(ptr) { ret void }
define internal void @variadic(ptr, ...) { ret void }
define internal void @taken(ptr) { ret void }
define internal void @last(ptr) { ret void }
define internal void @forwards(ptr %p) {
  musttail call void @last(ptr null) ; signature must stay
  ret void
}

define ptr @f(ptr %other, i64 %n, i1 %c) {
  %scalable = alloca { <vscale x 1 x i8>, <vscale x 1 x i8> } ; no fixed size
  load i8, ptr @vast
  %stored = alloca %p
  store ptr %stored, ptr %other ; is stored
  %compared = alloca %p
  icmp eq ptr %compared, %other ; is compared
  %integer = alloca %p
  ptrtoint ptr %integer to i64 ; made an integer
  %a = alloca %p
  call void @declared(ptr %a) ; a declaration
  %b = alloca %p
  call void %other(ptr %b) ; an indirect call
  %d = alloca %p
  call void asm "", "r"(ptr %d) ; to assembly
  %e = alloca %p
  call void @external(ptr %e) ; other modules can call
  %g = alloca %p
  call void (ptr, ...) @variadic(ptr %g) ; variadic
  %h = alloca %p
  call void @taken(ptr %h)
  %i = alloca %p
  call void @forwards(ptr %i)
  %frozen = alloca %p
  freeze ptr %frozen ; cannot be rewritten
  %overrun = alloca %p
  load i128, ptr %overrun ; or out of it
  %indexed = alloca %p
  %word = getelementptr inbounds i32, ptr %indexed, i64 %n
  load i32, ptr %word ; a variable index
  %filled = alloca %p
  call void @llvm.memset.p0.i64(ptr %filled, i8 0, i64 %n, i1 false) ; unknown length
  %moved = alloca { [2 x i32], [2 x i32], [2 x i32] }
  %middle = getelementptr i8, ptr %moved, i64 8
  call void @llvm.memmove.p0.p0.i64(ptr %middle, ptr %moved, i64 16, i1 false) ; may overlap
  %atomic = alloca %p
  load atomic i64, ptr %atomic seq_cst, align 8 ; an atomic access
  %punned = alloca %p
  load ptr, ptr %punned ; cannot be taken apart
  %many = alloca [9999 x %p]
  load [9999 x %p], ptr %many ; too many
  %mixed = alloca %p
  %either = select i1 %c, ptr %mixed, ptr %other ; memory that is not split
  load i64, ptr %either
  %wide = alloca { i64, i8 }
  %short = alloca { i16, i8 }
  select i1 %c, ptr %wide, ptr %short ; another layout
  %returned = alloca %p
  ret ptr %returned ; is returned
}
