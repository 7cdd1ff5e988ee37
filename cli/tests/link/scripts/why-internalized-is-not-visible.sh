# What --internalize makes internal is not said to be visible to other objects.
printf 'declare void @lib()\ndefine void @main() { call void @lib() ret void }\n' > a.ll
echo 'define void @lib() { ret void }' > b.ll
"$IRSTREAM" --internalize --prune a.ll b.ll | grep 'define internal void @lib'
"$IRSTREAM" why lib --internalize a.ll b.ll | tee said
if grep -q '@lib is visible to other objects' said; then exit 1; fi
