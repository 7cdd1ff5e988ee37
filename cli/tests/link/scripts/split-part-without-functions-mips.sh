# A part with no function gets the ABI of the whole, so soft-float MIPS parts link.
echo 'int entry(void) { return 1; }' > m.c
clang-22 --target=mips-linux-gnu -msoft-float -S -emit-llvm m.c
llc-22 -filetype=obj m.ll -o whole.o
ld.lld-22 -e entry whole.o -o whole
"$IRSTREAM" split --parts 2 m.ll -o parts --jobs 1 -- llc-22 -filetype=obj
ld.lld-22 -e entry parts/*.o -o program
