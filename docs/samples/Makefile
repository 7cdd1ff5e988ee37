%.ll: %.c
	clang -S -emit-llvm $< -o $@

linked.ll: count.ll report.ll
	irstream $^ -o $@
