# The parts of code built with -fPIC -fno-semantic-interposition link into a shared library, as the whole does.
cat > d.c <<'E'
int f(void) { return 1; }
void *g(void) { return f; }
E
clang-22 -fPIC -fno-semantic-interposition -S -emit-llvm d.c
llc-22 -relocation-model=pic -filetype=obj d.ll -o whole.o
clang-22 -shared whole.o -o whole.so
"$IRSTREAM" split --parts 2 d.ll -o parts --jobs 1 -- llc-22 -relocation-model=pic -filetype=obj
clang-22 -shared parts/*.o -o parts.so
