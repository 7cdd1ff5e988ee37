//! The older forms of intrinsics, which LLVM 22 upgrades as it reads them. No name has `llvm.`.

/// How an old name starts, and what that start has become.
pub(super) const RENAMED: &[(&str, &str)] = &[
    ("experimental.stepvector", "stepvector"),
    ("experimental.vector.deinterleave2", "vector.deinterleave2"),
    ("experimental.vector.extract", "vector.extract"),
    ("experimental.vector.insert", "vector.insert"),
    ("experimental.vector.interleave2", "vector.interleave2"),
    ("experimental.vector.partial.reduce.add", "vector.partial.reduce.add"),
    ("experimental.vector.reduce.", "vector.reduce."),
    ("experimental.vector.reduce.v2.", "vector.reduce."),
    ("experimental.vector.reverse", "vector.reverse"),
    ("experimental.vector.splice", "vector.splice.left"),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("vector.splice", "vector.splice.left"),
];

/// Intrinsics, and a signature that they had.
pub(super) const OLD_SIGNATURES: &[(&[&str], &str)] = &[
    (&["coro.end"], "i1 p0 i1"),
    // LLVM 22 does not upgrade this one, which the verifier's table of versions knows.
    (&["coro.end"], "i1 p0 i1 token"),
    (&["ctlz", "cttz"], "int0 T0"),
    (&["lifetime.start", "lifetime.end"], "void i64 ptr0"),
    (&["masked.gather"], "vector0 pointers1for0 i32! lanes0i1 T0"),
    (&["masked.load"], "vector0 ptr1 i32! lanes0i1 T0"),
    (&["masked.scatter"], "void vector0 pointers1for0 i32! lanes0i1"),
    (&["masked.store"], "void vector0 ptr1 i32! lanes0i1"),
    (&["memcpy", "memmove"], "void ptr0 ptr1 int2 i32 i1!"),
    (&["memset"], "void ptr0 i8 int1 i32 i1!"),
    (&["objectsize"], "int0 ptr1 i1!"),
    (&["objectsize"], "int0 ptr1 i1!*2"),
    (&["ptr.annotation"], "ptr0 T0 ptr1 T1 i32"),
    (&["var.annotation"], "void ptr0 ptr1 T1 i32"),
];

/// The same, but LLVM 22 refuses these.
pub(super) const LOST_SIGNATURES: &[(&[&str], &str)] = &[
    (&["coro.end.async"], "i1 p0 i1 ..."),
    (&["xray.customevent"], "void p0 i32"),
    (&["xray.typedevent"], "void i16 p0 i32"),
];

/// How the names start that are no longer intrinsics. A word that ends in `:` goes, with a dot,
/// before each word that follows it.
pub(super) const RETIRED: &str = "\
    dbg.addr stackprotectorcheck \
    aarch64: neon.bfcvt neon.bfm neon.frintn neon.rbit rbit sve.bfdot.lane sve.bfmlalb.lane \
    sve.bfmlalt.lane sve.fcvt.bf16f32 sve.fcvtnt.bf16f32 sve.ld2 sve.ld3 sve.ld4 sve.rev.nxv \
    sve.tuple. thread.pointer \
    amdgcn: alignbit atomic.cond.sub atomic.csub atomic.dec atomic.inc ds.fadd ds.fmax ds.fmin \
    flat.atomic.f global.atomic.csub global.atomic.f ldexp. \
    arm: mve.vrintn. neon.bfm neon.vclz. neon.vcnt. neon.vqadd neon.vqsub neon.vrint rbit \
    thread.pointer \
    nvvm: abs. atomic.load. bar.sync barrier bitcast. brev clz. ex2.approx. fabs. h2f ldg.global. \
    max. min. popc. ptr. rotate. swap.lo.hi.b64 tanh.approx.f32 \
    riscv: sha256s sm3p sm4ed sm4ks \
    wasm: dot.i8x16.i7x16. fma. fms. laneselect. \
    x86: addcarry fma.vf fma4.vfmadd.s seh.recoverfp sse42.crc32.64.8 sse4a.movnt. ssse3.pabs. \
    subborrow.u vcvtph2ps. xop.vpcmov xop.vpcom xop.vprot \
    x86.avx: blend.p cvt movnt. sqrt.p storeu. vbroadcast vextractf128. vinsertf128. vperm2f128. \
    vpermil. \
    x86.avx2: movntdqa pabs. padds. paddus. pblend pbroadcast pcmp pmax pmin pmovsx pmovzx \
    pmul.dq pmulu.dq psll.dq psrl.dq psubs. psubus. vbroadcast vextracti128 vinserti128 \
    vperm2i128 \
    x86.avx512: broadcastm cmp.p cvt k mask. mask3. maskz. movntdqa padds. pbroadcast pmul.dq \
    pmulu.dq prol pror psll.dq psrl.dq psubs. ptest storent. vbroadcast.s vpshld. vpshrd. \
    x86.sse: add.ss cvtsi div.ss mul.ss sqrt. storeu. sub.ss \
    x86.sse2: add.sd cvt div.sd mul.sd padds. paddus. pcmp pmax pmin pmulu.dq pshuf psll.dq \
    psrl.dq psubs. psubus. sqrt. storel.dq storeu. sub.sd \
    x86.sse41: blendp movntdqa pblendw pmax pmin pmovsx pmovzx pmuldq";

/// How the names start that have kept their meaning under other types, written like [`RETIRED`].
pub(super) const RETYPED: &str = "\
    dbg. \
    aarch64: neon.addp neon.bfdot sve.addqv \
    amdgcn: swmmac.i32.16x16x128.iu8 wmma.i32.16x16x64.iu8 \
    arm: cde.vcx mve.vctp64 neon.bfdot neon.vst \
    nvvm: cp.async.bulk.global.to.shared.cluster cp.async.bulk.shared.cta.to.cluster \
    cp.async.bulk.tensor.g2s. ex2.approx. fabs. fma.rn. fmax. fmin. mapa.shared.cluster neg.bf16 \
    riscv: aes32 sha256s sm3p sm4ed sm4ks \
    x86: avx.dp.ps.256 avx10.vpdp avx2.mpsadbw avx2.vpdp avx512.mask.cmp.p avx512.vpdp avx512bf16. \
    rdtscp sse41.dpp sse41.insertps sse41.mpsadbw sse41.ptest xop.vfrcz.s xop.vpermil2";

/// Whether `list` has a start of `name`.
pub(super) fn lists(list: &str, name: &[u8]) -> bool {
    let mut rest = Some(name);
    list.split(' ').any(|word| {
        if let Some(family) = word.strip_suffix(':') {
            rest = name.strip_prefix(family.as_bytes()).and_then(|rest| rest.strip_prefix(b"."));
            return false;
        }
        rest.is_some_and(|rest| rest.starts_with(word.as_bytes()))
    })
}
