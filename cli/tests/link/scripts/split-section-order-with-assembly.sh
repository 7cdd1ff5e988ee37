# What inline assembly adds to a section keeps its place among that section's variables.
cat > s.c <<'E'
#include <stdio.h>
#define ENTRY(n) __asm__ volatile(".pushsection tab,\"a\"\n.long " #n "\n.popsection")
extern int __start_tab[], __stop_tab[];
__attribute__((section("tab"), used)) static const int last = 9;
void f(void) { ENTRY(1); }
void g(void) { ENTRY(2); }
int main(void) { f(); g(); for (int *p = __start_tab; p < __stop_tab; p++) printf("%d\n", *p); }
E
clang-22 -S -emit-llvm s.c
clang-22 s.ll -o whole
"$IRSTREAM" split --export main s.ll -o parts --jobs 1 -- llc-22 -O0 -relocation-model=pic -filetype=obj
clang-22 parts/*.o -o program
diff <(./whole) <(./program)
