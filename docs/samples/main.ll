source_filename = "main.c"
@text = private constant i32 0
declare void @greet()
define i32 @main() #0 {
  call void @greet()
  %code = load i32, ptr @text, !note !0
  ret i32 %code
}
attributes #0 = { nounwind }
!0 = !{!"from main"}
