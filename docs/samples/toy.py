"""Stands in for a compiler. It writes a program's two modules to a folder, with a factor in one."""

import sys
from pathlib import Path

folder, factor = Path(sys.argv[1]), int(sys.argv[2])
folder.mkdir(exist_ok=True)
(folder / "scale.ll").write_text(f"""define i64 @scale(i64 %x) {{
  %product = mul i64 %x, {factor}
  ret i64 %product
}}
define i64 @unused() {{
  ret i64 0
}}
""")
(folder / "start.ll").write_text("""declare i64 @scale(i64)
declare void @print_number(i64)
define void @start() {
  %number = call i64 @scale(i64 21)
  call void @print_number(i64 %number)
  ret void
}
""")
