//! The text of a stress module.

use std::io::{Result, Write};

use super::{SafepointMode, Shape};

/// Sets apart the `switch` cases of neighbouring loops.
const CASES_PER_LOOP: u32 = 100_000;
const FIRST_FINAL_CASE: u32 = 200_000;

pub(super) fn module(shape: &Shape, out: &mut impl Write) -> Result<()> {
    let convention = if shape.portable { "" } else { "cangjiegccc " };
    write!(
        out,
        r#"target datalayout = "e-m:o-i64:64-i128:128-n32:64-S128-p1:64:64"

%record = type {{ i32, i8 addrspace(1)* }}

declare i8 addrspace(1)* @CJ_MCC_NewObject(i8*, i32)
declare {convention}void @MCC_SafepointStub()
declare void @llvm.memcpy.p1i8.p1i8.i64(i8 addrspace(1)* noalias nocapture writeonly, i8 addrspace(1)* noalias nocapture readonly, i64, i1 immarg)
"#
    )?;
    let safepoint = format!("  call {convention}void @MCC_SafepointStub()\n");
    let mut writer = Writer { shape, safepoint: &safepoint, out };
    (0..shape.functions).try_for_each(|number| writer.function(number))
}

struct Writer<'a, W> {
    shape: &'a Shape,
    safepoint: &'a str,
    out: W,
}

impl<'a, W: Write> Writer<'a, W> {
    fn function(&mut self, number: u32) -> Result<()> {
        if number > 0 {
            writeln!(self.out)?;
        }
        write!(
            self.out,
            r#"define void @barrier_need_stress_{number}(%record addrspace(1)* %src, i1 %diamond.cond, i32 %exit.selector, i32 %trip.count) gc "cangjie" {{
entry:
  %obj = call i8 addrspace(1)* @CJ_MCC_NewObject(i8* null, i32 16)
  %dst.record = bitcast i8 addrspace(1)* %obj to %record addrspace(1)*
  br label %alloc

alloc:
  br label %l0.header

"#
        )?;
        for level in 0..self.shape.loops {
            self.loop_head(level)?;
            self.loop_body(level)?;
        }
        (0..self.shape.loops).rev().try_for_each(|level| self.loop_tail(level))?;
        self.ending()
    }

    fn loop_head(&mut self, level: u32) -> Result<()> {
        let before = match (level.checked_sub(1), self.shape.diamonds.checked_sub(1)) {
            (None, _) => "alloc".into(),
            (Some(outer), None) => format!("l{outer}.body"),
            (Some(outer), Some(last)) => format!("l{outer}.d{last}.merge"),
        };
        write!(
            self.out,
            "l{level}.header:
  %iv{level} = phi i32 [ 0, %{before} ], [ %iv{level}.next, %l{level}.latch ]
  %keep{level} = icmp ult i32 %iv{level}, %trip.count
  br i1 %keep{level}, label %l{level}.dispatch, label %l{level}.after

l{level}.dispatch:
  switch i32 %exit.selector, label %l{level}.body [
"
        )?;
        let first_case = level.wrapping_mul(CASES_PER_LOOP);
        self.fan_out(&format!("l{level}.exit"), 1..self.shape.exits, first_case)
    }

    /// The cases of an open `switch`, and their blocks, which all lead to the copy.
    fn fan_out(&mut self, stem: &str, numbers: std::ops::Range<u32>, base: u32) -> Result<()> {
        for number in numbers.clone() {
            // Wrapping keeps the cases of one switch distinct, and within `i32`.
            let case = base.wrapping_add(number).cast_signed();
            writeln!(self.out, "    i32 {case}, label %{stem}{number}")?;
        }
        writeln!(self.out, "  ]\n")?;
        for number in numbers {
            writeln!(self.out, "{stem}{number}:\n  br label %final.merge\n")?;
        }
        Ok(())
    }

    fn loop_body(&mut self, level: u32) -> Result<()> {
        let in_then = self.safepoint_if(&[SafepointMode::Then, SafepointMode::Both]);
        let in_else = self.safepoint_if(&[SafepointMode::Else, SafepointMode::Both]);
        writeln!(self.out, "l{level}.body:")?;
        for diamond in 0..self.shape.diamonds {
            let stem = format!("l{level}.d{diamond}");
            write!(
                self.out,
                "  br label %{stem}.branch

{stem}.branch:
  br i1 %diamond.cond, label %{stem}.then, label %{stem}.else

{stem}.then:
{in_then}  br label %{stem}.merge

{stem}.else:
{in_else}  br label %{stem}.merge

{stem}.merge:
"
            )?;
        }
        match level + 1 {
            inner if inner < self.shape.loops => {
                writeln!(self.out, "  br label %l{inner}.header\n")
            }
            _ => writeln!(self.out, "  br label %l{level}.latch\n"),
        }
    }

    fn loop_tail(&mut self, level: u32) -> Result<()> {
        let in_latch = self.safepoint_if(&[SafepointMode::LoopLatch]);
        let after = match level.checked_sub(1) {
            Some(outer) => format!("l{outer}.latch"),
            None => "final.dispatch".into(),
        };
        write!(
            self.out,
            "l{level}.latch:
{in_latch}  %iv{level}.next = add nuw i32 %iv{level}, 1
  br label %l{level}.header

l{level}.after:
  br label %{after}

"
        )
    }

    fn ending(&mut self) -> Result<()> {
        writeln!(self.out, "final.dispatch:\n  switch i32 %exit.selector, label %final.merge [")?;
        self.fan_out("final.pred", 0..self.shape.merged_preds, FIRST_FINAL_CASE)?;
        self.out.write_all(
            b"final.merge:
  %dst = bitcast %record addrspace(1)* %dst.record to i8 addrspace(1)*
  %src.bytes = bitcast %record addrspace(1)* %src to i8 addrspace(1)*
  call void @llvm.memcpy.p1i8.p1i8.i64(i8 addrspace(1)* align 8 %dst, i8 addrspace(1)* align 8 %src.bytes, i64 16, i1 false)
  ret void

}
",
        )
    }

    fn safepoint_if(&self, modes: &[SafepointMode]) -> &'a str {
        if modes.contains(&self.shape.safepoints) { self.safepoint } else { "" }
    }
}
