; run: irstream barriers --gc shadow-stack --allocator gc_alloc --leaf 'math_*' %s
define void @adapted(ptr %from) gc "shadow-stack" {
  %object = call ptr addrspace(1) @gc_alloc()
  call void @math_sqrt()
  call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) %object, ptr %from, i64 8, i1 false)
  ret void
}

define void @other_collector(ptr addrspace(1) %object) gc "cangjie" {
  store ptr addrspace(1) %object, ptr addrspace(1) %object
  ret void
}
