# A step through assembly gives the line of the assembly that has the name.
cat > a.ll <<'E'
source_filename = "a.c"
module asm "nop"
module asm "call from_module"
define void @from_module() { ret void }
define void @from_inline() { ret void }
define void @main() {
  call void asm "nop", ""()
  call void asm "call from_inline", ""()
  ret void
}
E
"$IRSTREAM" why 'from_*' --export main a.ll | tee said
grep -q '^a.ll:3:.*@from_module' said
grep -q '^a.ll:8:.*@from_inline' said
