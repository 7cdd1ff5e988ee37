//! Turns the locations that resolving speaks of into places that a user can find.

use super::Location;
use crate::input::Module;
use crate::report::{Diagnostic, Finding, Place};

/// The name of each module so far, and that of any pipe which it came through.
#[derive(Clone, Debug, Default)]
pub(crate) struct Places(Vec<(String, Option<String>)>);

impl Places {
    /// Adds the module with this `number`, unless it is here already.
    pub(crate) fn add(&mut self, module: &Module, number: u32) {
        if self.0.len() < number as usize {
            self.0.push((module.naming.name.clone(), module.naming.pipe.clone()));
        }
    }

    pub(crate) fn of(&self, Location { module, line, column }: Location) -> Place {
        let (file, pipe) =
            self.0.get((module as usize).wrapping_sub(1)).cloned().unwrap_or_default();
        Place { file, pipe, line: line.into(), column: column.into(), snippet: None }
    }

    /// Only the text of the module that is `in_hand`, with its number, is still there to be shown.
    pub(crate) fn diagnose(
        &self,
        finding: Finding<Location>,
        in_hand: Option<(u32, &Module)>,
    ) -> Diagnostic {
        finding.locate(|location| match in_hand {
            Some((number, module)) if number == location.module => {
                module.place_at(location.position())
            }
            _ => self.of(location),
        })
    }
}
