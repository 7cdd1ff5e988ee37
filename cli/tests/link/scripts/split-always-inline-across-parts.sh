# An alwaysinline function that compiles only when inlined is still inlined when the parts go through clang.
cat > a.c <<'E'
static inline __attribute__((always_inline)) int k(int n) {
  int x;
  __asm__("movl %1, %0" : "=r"(x) : "i"(n));
  return x;
}
int main(void) { return k(0); }
E
clang-22 -O1 -Xclang -disable-llvm-passes -S -emit-llvm a.c
clang-22 -O2 a.ll -o whole
./whole
"$IRSTREAM" split --parts 2 a.ll -o parts --jobs 1 -- clang-22 -O2 -flto=thin -c
clang-22 -O2 -flto=thin -fuse-ld=lld parts/*.o -o program
./program
