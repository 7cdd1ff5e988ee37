; run: irstream --repair-debug %s

define void @f() !dbg !1 {
  ret void, !dbg !DILocation(line: 2, scope: !1)
}

define void @g() !dbg !2 {
  ret void
}

!0 = !DIFile(filename: "a.c", directory: "/src")
!1 = !DISubprogram(name: "f", file: !0, line: 1)
!2 = !DISubprogram()
