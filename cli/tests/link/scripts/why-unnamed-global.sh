# `why 0` explains `@0`, which is the name that a chain prints for it.
printf '@0 = private constant i32 1\ndefine ptr @main() { ret ptr @0 }\n' > a.ll
"$IRSTREAM" why 0 --export main a.ll | grep '@main refers to @0'
