# What an archive's members leave unused overrides nothing, and what they use does.
printf '@f = global i32 1\n@g = global i32 1\n@p = global [2 x ptr] [ptr @f, ptr @g]\n' > a.ll
printf '@f = linkonce global i32 2\n@g = linkonce global i32 2\n@q = global ptr @g\n' > m.ll
llvm-as-22 m.ll; llvm-ar-22 rcS l.a m.bc
"$IRSTREAM" --llvm-dis llvm-dis-22 a.ll --override l.a | grep '^@[fg]' | sort > got
llvm-link-22 -S a.ll --override l.a | grep '^@[fg]' | sort | diff - got
