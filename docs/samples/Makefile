%.ll: %.c
	clang -S -emit-llvm $< -o $@

linked.ll: count.ll report.ll
	irstream $^ -o $@

counter: count.ll report.ll
	+irstream split $^ --export main -o parts -- llc -O0 -relocation-model=pic -filetype=obj
	clang parts/*.o -o $@
