# `-j2` is accepted, as Make and Ninja accept it.
echo 'define void @f() { ret void }' > a.ll
"$IRSTREAM" split -j2 a.ll -o parts
