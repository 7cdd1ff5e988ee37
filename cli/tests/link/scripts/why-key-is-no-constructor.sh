# A variable that is only the key of a constructor is not said to be a constructor.
cat > a.cpp <<'E'
int make();
inline int value = make();
int main() { return 0; }
E
clang++-22 -S -emit-llvm a.cpp
"$IRSTREAM" why value --export main a.ll | tee said
if grep -q '@value is listed as a constructor' said; then exit 1; fi
