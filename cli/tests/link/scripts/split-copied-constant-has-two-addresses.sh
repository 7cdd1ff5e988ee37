# Pointers into one constant that functions of two parts hand out still point into one object.
cat > s.c <<'E'
static const char *const names = "one\0two\0three";
const char *begin(void) { return names; }
const char *end(void) { return names + 14; }
int main(void) { return end() - begin() != 14; }
E
clang-22 -S -emit-llvm s.c
clang-22 s.ll -o whole
./whole
"$IRSTREAM" split --export main s.ll -o parts --jobs 1 -- llc-22 -O0 -relocation-model=pic -filetype=obj
clang-22 parts/*.o -o program
./program
