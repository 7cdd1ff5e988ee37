; run: irstream --split-structs --verify-ir 
; Nested fields and arrays of any rank; chains of constant expressions; types that go.
target datalayout = "e-i64:64"

%inner = type { i8, i32 }
%outer = type { i64, [2 x %inner], [4 x i8] }
%never.used = type { i1 }

@grid = internal global [2 x [3 x %inner]] zeroinitializer, align 16
@one = private constant %outer { i64 7, [2 x %inner] [%inner { i8 1, i32 2 }, %inner undef], [4 x i8] c"abc\00" }

define i32 @f(i32 %i, i64 %j) {
  %p = alloca %outer, align 8
  %p.0 = add i32 %i, 1
  call void @llvm.lifetime.start.p0(i64 32, ptr %p)
  call void @llvm.memcpy.p0.p0.i64(ptr align 8 %p, ptr align 8 @one, i64 32, i1 false)
  %row = getelementptr [2 x [3 x %inner]], ptr @grid, i64 0, i32 %p.0
  %cell = getelementptr %inner, ptr %row, i64 %j
  %before = getelementptr i8, ptr %cell, i64 -4
  %a = load volatile i32, ptr %before, align 4
  %b = load i32, ptr getelementptr (%inner, ptr getelementptr (i8, ptr @grid, i64 24), i64 1, i32 1)
  %field = getelementptr %outer, ptr %p, i64 0, i32 1, i64 %j
  store i8 5, ptr %field, align 8
  call void @llvm.memset.p0.i64(ptr align 8 %p, i8 1, i64 32, i1 true)
  call void @llvm.lifetime.end.p0(i64 32, ptr %p)
  %sum = add i32 %a, %b
  ret i32 %sum
}

declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @llvm.lifetime.end.p0(i64, ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
