; run: irstream --split-structs --verify-ir 
; Typed pointers, and unnamed values that must be numbered with no gap.
target datalayout = "e-i64:64"

%node = type { i32, i32 }

@0 = private constant %node { i32 1, i32 2 }
@1 = private constant i8* blockaddress(@f, %6)
@2 = internal global { i8**, i8 } { i8** @1, i8 0 }

define internal i32 @second(%node*, i32) {
  %3 = alloca %node*
  store %node* %0, %node** %3
  %4 = load %node*, %node** %3
  %5 = getelementptr %node, %node* %4, i32 0, i32 1
  load i32, i32* %5
  br label %7
7:                                                ; preds = %2
  %8 = phi i32 [ %6, %2 ]
  ret i32 %8
}

define i32 @f() {
  %1 = alloca %node
  %2 = bitcast %node* %1 to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %2, i8* bitcast (%node* @0 to i8*), i64 8, i1 false)
  %3 = bitcast %node* %1 to float*
  %4 = load float, float* %3
  %5 = load i8*, i8** @1
  indirectbr i8* %5, [label %6]
6:
  %7 = call i32 @second(%node* %1, i32 0)
  ret i32 %7
}

declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
