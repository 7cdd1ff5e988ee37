; run: irstream --split-structs --verify-ir 
; Loads and stores that span fields.
target datalayout = "E-i64:64"

@g = internal constant { i8, i8, i16, float } { i8 1, i8 2, i16 772, float 2.0 }

define i64 @fields_to_integer() {
  %v = load i64, ptr @g
  ret i64 %v
}

define i16 @integer_to_field() {
  %s = alloca { i8, i16, i8 }
  store i48 u0x010203040506, ptr %s
  %at = getelementptr i8, ptr %s, i64 2
  %v = load i16, ptr %at
  ret i16 %v
}

define i16 @parts_of_fields() {
  %v = load i16, ptr getelementptr (i8, ptr @g, i64 3), align 1
  ret i16 %v
}

define i32 @vector_and_aggregate() {
  %s = alloca { float, i16, i16 }
  store volatile { i32, [2 x i16] } zeroinitializer, ptr %s
  store <2 x float> <float 1.0, float 1.5>, ptr %s
  %v = load { float, i16, i16 }, ptr %s
  %half = extractvalue { float, i16, i16 } %v, 1
  %wide = zext i16 %half to i32
  ret i32 %wide
}
