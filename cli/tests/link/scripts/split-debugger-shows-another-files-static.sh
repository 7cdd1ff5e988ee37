# gdb shows a file's own static variable, also from a function of that file whose part does not use it.
cat > a.c <<'E'
static int count = 1;
int get_a(void) { return count++; }
int get_b(void), idle_b(void);
int main(void) { idle_b(); return get_a() + get_b(); }
E
cat > b.c <<'E'
static int count = 200;
int idle_b(void) { return 0; }
int get_b(void) { return count++; }
E
clang-22 -g -S -emit-llvm a.c b.c
"$IRSTREAM" split --export main a.ll b.ll -o parts --jobs 1 -- llc-22 -O0 -relocation-model=pic -filetype=obj
clang-22 parts/*.o -o program
gdb -q -batch -ex 'break idle_b' -ex run -ex 'print count' -ex "print 'b.c'::count" ./program > said 2>&1 || true
grep '^\$' said
grep -qxF '$1 = 200' said
grep -qxF '$2 = 200' said
