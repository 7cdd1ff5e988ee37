; run: irstream barriers %s
; exit: 1
@root = global ptr addrspace(1) null

define void @late(ptr %from, i1 %slow) gc "cangjie" {
entry:
  %object = call ptr addrspace(1) @CJ_MCC_NewObject(ptr null, i32 16)
  br i1 %slow, label %poll, label %fill
poll:
  call void @collect()
  br label %fill
fill:
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 16, i1 false)
  ret void
}

define void @carried(ptr %from) gc "cangjie" {
entry:
  br label %loop
loop:
  %previous = phi ptr addrspace(1) [ null, %entry ], [ %object, %loop ]
  %object = call ptr addrspace(1) @CJ_MCC_NewObject(ptr null, i32 16)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 16, i1 false)
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %previous, ptr %from, i64 16, i1 false)
  br label %loop
}

define void @old(ptr addrspace(1) %object, ptr %from) gc "cangjie" {
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 16, i1 false)
  store ptr addrspace(1) %object, ptr @root
  ret void
}

declare void @collect()
declare ptr addrspace(1) @CJ_MCC_NewObject(ptr, i32)
declare void @llvm.memcpy.p1.p0.i64(ptr addrspace(1), ptr, i64, i1)
