# A renamed struct type is renamed also where it is the return type of a part's first declaration.
cat > a.cpp <<'E'
template <class T> struct Pair { T x, y; };
Pair<float> narrow() { return {1, 2}; }
Pair<double> wide() { return {1, 2}; }
double use() { return wide().x; }
E
clang++-22 --target=aarch64-linux-gnu -S -emit-llvm a.cpp
"$IRSTREAM" split --parts 4 a.ll -o parts
for part in parts/*.ll; do opt-22 -passes=verify -disable-output "$part"; done
cat > b.ll <<'E'
%0 = type { i32 }
@v = external global i32
declare %0 @e()
define void @f() {
  %x = load i32, ptr @v
  %r = call %0 @e()
  ret void
}
E
"$IRSTREAM" split --parts 1 b.ll -o one
opt-22 -passes=verify -disable-output one/*.ll
