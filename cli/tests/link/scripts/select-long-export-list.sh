# Long lists work: 20,000 exact MSVC names, and 10,000 prefix globs.
seq 40000 | sed 's/.*/define void @"?method&@Class@@QEAAXXZ"() { ret void }/' > msvc.ll
seq 20000 | sed 's/.*/?method&@Class@@QEAAXXZ/' > names
seq 40000 | sed 's/.*/define void @lib_&_run() { ret void }/' > c.ll
seq 10000 | sed 's/.*/lib_&_*/' > globs
test "$("$IRSTREAM" --export @names msvc.ll | grep -c ^define)" = 20000
test "$("$IRSTREAM" --export @globs c.ll | grep -c ^define)" = 10000
