source_filename = "greet.c"
@text = private constant [6 x i8] c"hello\00"
declare i32 @puts(ptr)
define void @greet() #0 {
  call i32 @puts(ptr @text), !note !0
  ret void
}
attributes #0 = { cold }
!0 = !{!"from greet"}
