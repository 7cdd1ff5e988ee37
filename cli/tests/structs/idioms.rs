//! Random C programs whose pointers stay in one array, or leave it but not their object.

use std::fmt::Write;

use quickcheck::Gen;

const SCALARS: [&str; 4] = ["unsigned char", "unsigned short", "unsigned", "unsigned long long"];

/// Each is a statement, and any function that it needs. `#` is the number of the use, `T` the
/// element type, `A` the array, `S` its struct, and `L` the array's length. `N` elements from `A`
/// on lie in the object, and so do `B` before it. `V(x)` hides `x` from the compiler.
#[rustfmt::skip]
const IDIOMS: &[(&str, &str)] = &[
    ("f#(A, N);", "static void f#(T *p, long n) { while (n--) mix(*p++); }"),
    ("f#(A, V(N));", "static void f#(T *p, long n) { for (long i = 0; i < n; i++) p[i] += i; }"),
    ("f#(A, N);", "static void f#(T *p, unsigned long n) { mix(p[n - 1]); }"),
    ("f#(A, V(N));", "static void f#(T *p, int n) { for (; n > 0; n -= 2, p += 2) mix(*p); }"),
    ("f#(A, V(B));", "static void f#(T *p, int n) { while (n--) mix(*--p); }"),
    ("f#(A + L, V(L));", "static void f#(T *end, int n) { while (n) mix(end[-n--]); }"),
    ("f#(A, N);", "static void f#(T *p, int n) { if (n) { mix(*p); f#(p + 1, n - 1); } }"),
    ("f#(&A, V(N / L));", "static void f#(T (*row)[L], int n) { while (n--) mix(row[n][L - 1]); }"),
    ("f#(&S, V(N));", "static void f#(struct s@ *s, int n) { while (n--) mix(*(s->M + n)); }"),
    ("f#((struct s@ *)&S.m0);", "static void f#(struct s@ *s) { unsigned char *p = (void *)s; \
        for (unsigned i = 0; i < sizeof *s; i++) mix(p[i]); }"),
    ("for (int i = 0; i < N; i++) mix(*(A + i));", ""),
    ("for (int i = 0; i <= N - 1; i++) (&A[0])[i] ^= i;", ""),
    ("for (int i = N - 1; i >= 0; i--) mix(*(A + i));", ""),
    ("for (unsigned i = 0; i != N; i++) mix(*(A + i));", ""),
    ("for (int i = 0; i < N - 1;) { i++; mix(*(A + i)); }", ""),
    ("for (int i = 0; i <= B; i++) mix(*(A - i));", ""),
    ("{ int i = 0; do mix(*(A + i)); while (++i < N); }", ""),
    ("{ T *p = A; for (int i = 0; i < N; i++) mix(*p++); }", ""),
    ("mix(*(A + V(N - 1) % N));", ""),
    ("mix(*(A + (V(-1) & (N - 1))));", ""),
    ("mix(*(A + (V(1) ? N - 1 : 0)));", ""),
    ("mix(A[V(L - 1)]++);", ""),
    ("for (int i = 0; i < V(L); i++) A[i] += 3;", ""),
];

/// Only the last array of a struct may be subscripted past its end.
const TRAILING_IDIOMS: &[(&str, &str)] = &[
    ("f#(&S, V(N));", "static void f#(struct s@ *s, int n) { while (n--) s->M[n] += n; }"),
    ("mix(A[V(N - 1)]);", ""),
    ("for (int i = 0; i < N; i++) mix(A[i]);", ""),
];

/// A program with `count` objects. It prints one checksum for each.
pub(crate) fn program(seed: u64, count: usize) -> String {
    let dice = &mut Gen::from_size_and_seed(16, seed);
    let mut text = "#include <stdio.h>\n#include <string.h>\n#include <stddef.h>\n\
        static unsigned long long sum;\nstatic volatile long zero;\n#define V(x) (zero + (x))\n\
        static void mix(unsigned long long value) { sum = sum * 31 + value; }\n"
        .to_owned();
    text.extend((0..count).map(|number| case(dice, number)));
    text += "int main(void) {\n";
    text.extend((0..count).map(|number| format!("  case{number}();\n")));
    text + "}\n"
}

fn pick<T: Copy>(dice: &mut Gen, choices: &[T]) -> T {
    *dice.choose(choices).unwrap()
}

fn case(dice: &mut Gen, number: usize) -> String {
    let element = pick(dice, &SCALARS);
    let count = pick(dice, &[2, 3, 4]);
    let (chosen, length) = (pick(dice, &[0, 1, 2, 3, 3]).min(count - 1), pick(dice, &[1, 2, 4, 5]));
    let (mut members, mut scalars) = (String::new(), Vec::new());
    for member in 0..count {
        let (ty, length) = match member == chosen {
            true => (element, length),
            false => {
                let other = pick(dice, &SCALARS);
                (pick(dice, &[element, other]), pick(dice, &[0, 0, 2, 3]))
            }
        };
        if length == 0 {
            write!(members, "{ty} m{member}; ").unwrap();
            scalars.push(format!("m{member}"));
        } else {
            write!(members, "{ty} m{member}[{length}]; ").unwrap();
            scalars.extend((0..length).map(|index| format!("m{member}[{index}]")));
        }
    }
    // The type of the object, the path to the struct in it, and a path to what else it holds.
    let (whole, path, other) = pick(
        dice,
        &[
            ("struct { struct s@ s; }", "s", "s.m0"),
            ("struct { struct s@ s[3]; }", "s[1]", "s[2].m0"),
            ("struct { struct s@ s; T more[5]; }", "s", "more"),
            ("struct { T lead[2]; struct s@ s; }", "s", "lead"),
            ("union { struct s@ s; char room[200]; }", "s", "room"),
            ("union { struct s@ s; struct { struct s@ s; T more[3]; } all; }", "s", "all.more"),
        ],
    );
    let object =
        pick(dice, &["w@ o; memset(&o, 1, sizeof o);", "static w@ o;", "static w@ o = { 7 };"]);
    let mut text = format!("struct s@ {{ {members}}};\ntypedef {whole} w@;\n");
    let mut body = format!("  {object}\n  *(unsigned char *)&o.{other} = 99;\n");
    for (scalar, value) in scalars.iter().zip(1..) {
        writeln!(body, "  S.{scalar} = V({value});").unwrap();
    }
    let start = format!("offsetof(w@, {path}.M)");
    for turn in 0..pick(dice, &[1, 1, 2]) {
        let is_trailing = chosen + 1 == count && pick(dice, &[false, true]);
        let (statement, function) = pick(dice, if is_trailing { TRAILING_IDIOMS } else { IDIOMS });
        let to_end = format!("(int)((sizeof(w@) - {start}) / sizeof(T))");
        let one_more = format!("({to_end} > L ? L + 1 : L)");
        let to_start = format!("(int)({start} / sizeof(T))");
        let (after, before) = pick(dice, &[("L", "0"), (&one_more, "0"), (&to_end, &to_start)]);
        let fill = |template: &str| {
            let template = template.replace('#', &format!("{number}_{turn}"));
            template.replace('N', &format!("({after})")).replace('B', &format!("({before})"))
        };
        writeln!(text, "{}", fill(function)).unwrap();
        writeln!(body, "  {}", fill(statement)).unwrap();
    }
    scalars.iter().for_each(|scalar| writeln!(body, "  mix(S.{scalar});").unwrap());
    writeln!(body, "  mix(*(unsigned char *)&o.{other});").unwrap();
    writeln!(text, "static void case@(void) {{\n{body}  printf(\"@ %llu\\n\", sum);").unwrap();
    let words = [
        ('A', "S.M".to_owned()),
        ('S', format!("o.{path}")),
        ('M', format!("m{chosen}")),
        ('L', length.to_string()),
        ('T', element.to_owned()),
        ('@', number.to_string()),
    ];
    words.iter().fold(text + "  sum = 0;\n}\n", |text, (letter, word)| text.replace(*letter, word))
}
