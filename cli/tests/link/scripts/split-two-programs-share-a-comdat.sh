# Two split libraries get different hidden names, though both define one external symbol in a comdat.
for name in a b c d e f g h i j k l; do
  cat > $name.ll <<E
\$version = comdat any
@version = constant i64 1, comdat
define internal i32 @helper() { ret i32 1 }
define i32 @library_$name() { %r = call i32 @helper() ret i32 %r }
E
  sed -i '1i source_filename = "lib.c"' $name.ll
  "$IRSTREAM" split --parts 3 $name.ll -o $name --jobs 1 -- llc-22 -relocation-model=pic -filetype=obj
done
clang-22 -shared ?/*.o -o all.so
