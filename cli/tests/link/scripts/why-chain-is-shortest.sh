# The chain is a shortest one also where it starts at a constructor or passes a comdat.
cat > a.ll <<'E'
$f = comdat any
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @ctor, ptr null }]
define linkonce_odr void @f() comdat { ret void }
define linkonce_odr void @g() comdat($f) { ret void }
define void @ctor() { ret void }
define void @b() { call void @g() ret void }
define void @a() { call void @b() ret void }
define void @main() { call void @ctor() call void @a() call void @f() ret void }
E
"$IRSTREAM" why ctor --export main a.ll | tee ctor
"$IRSTREAM" why g --export main a.ll | tee g
[ "$(wc -l < ctor)" = 1 ]
[ "$(wc -l < g)" = 3 ]
