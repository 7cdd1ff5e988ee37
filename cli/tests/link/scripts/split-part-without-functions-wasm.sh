# A WebAssembly thread-local stays thread-local in a part that has no function, so the parts link with shared memory.
cat > w.c <<'E'
_Thread_local int t = 3;
int f(void) { return 1; }
E
clang-22 --target=wasm32 -matomics -mbulk-memory -S -emit-llvm w.c
llc-22 -filetype=obj w.ll -o whole.o
wasm-ld-22 --no-entry --shared-memory --export=f whole.o -o whole.wasm
"$IRSTREAM" split --parts 4 w.ll -o parts --jobs 1 -- llc-22 -filetype=obj
wasm-ld-22 --no-entry --shared-memory --export=f parts/*.o -o parts.wasm
