; run: irstream --split-structs --verify-ir 
; Address spaces, thread-local modes, alignment and quoted names.
target datalayout = "e-i64:64-p3:32:32-p5:32:32-A5"

@"a b" = internal addrspace(3) global { i32, i64 } undef, align 64
@own = internal thread_local(initialexec) global <{ i8, i32 }> <{ i8 1, i32 2 }>, no_sanitize_address

define i64 @f(i32 %n) {
  %s = alloca { i16, i64 }, i32 %n, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %s to ptr
  %at = getelementptr { i16, i64 }, ptr %flat, i64 1, i32 1
  %v = load i64, ptr getelementptr (i8, ptr addrspacecast (ptr addrspace(3) @"a b" to ptr), i64 8)
  store i64 %v, ptr %at
  %mine = call ptr @llvm.threadlocal.address.p0(ptr @own)
  %second = getelementptr i8, ptr %mine, i64 1
  store i32 0, ptr %second, align 1
  ret i64 %v
}

declare ptr @llvm.threadlocal.address.p0(ptr)
