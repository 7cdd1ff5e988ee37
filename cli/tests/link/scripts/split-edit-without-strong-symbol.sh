# An edit to one function changes one part, also in a program whose only export is weak.
program() {
  echo "define internal i32 @f0() { ret i32 $1 }"
  for i in 1 2 3 4 5 6; do echo "define internal i32 @f$i() { %r = call i32 @f$((i - 1))() ret i32 %r }"; done
  echo 'define weak i32 @entry() { %r = call i32 @f6() ret i32 %r }'
}
program 1 | "$IRSTREAM" split --parts 8 -o before
program 10 | "$IRSTREAM" split --parts 8 -o after
changed=$(for part in before/*.ll; do cmp -s "$part" "after/${part#*/}" || echo "$part"; done | wc -l)
echo "$changed parts changed"
[ "$changed" = 1 ]
