# A reference into a Rust static slice has the same offset from its start in every part.
cat > r.rs <<'E'
static T: &[u32] = &[1, 2, 3, 4, 5];
#[inline(never)] #[no_mangle] pub extern "C" fn third() -> &'static u32 { &T[3] }
#[inline(never)] #[no_mangle] pub extern "C" fn index_of(p: &u32) -> usize {
    (p as *const u32 as usize).wrapping_sub(T.as_ptr() as usize) / 4
}
E
echo 'void *third(void); long index_of(void *); int main(void) { return index_of(third()) != 3; }' > main.c
rustc -O -C codegen-units=1 --crate-type=lib --emit=llvm-ir r.rs
llc-22 -relocation-model=pic -filetype=obj r.ll -o whole.o
clang-22 main.c whole.o -o whole
./whole
"$IRSTREAM" split r.ll -o parts --jobs 1 -- llc-22 -relocation-model=pic -filetype=obj
clang-22 main.c parts/*.o -o program
./program
