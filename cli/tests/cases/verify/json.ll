; run: irstream verify --format json %s
; exit: 1
declare cangjiegccc void @collect()
@p = global ptr @gone

define void @"a \22quoted\22 name"() {
  br label %nowhere
}
