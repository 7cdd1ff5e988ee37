//! A map from `!N` to another number, kept as runs, since no table may be sized by an id.

/// `count` ids from `old` on become those from `new` on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    pub(crate) old: u32,
    pub(crate) count: u32,
    pub(crate) new: u32,
}

impl Run {
    #[inline(always)]
    pub(crate) fn get(self, id: u32) -> Option<u32> {
        let step = id.wrapping_sub(self.old);
        (step < self.count).then(|| self.new + step)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NodeIds {
    /// Compilers number in order, which makes this run the only one.
    pub(crate) longest: Run,
    /// In the order of their old ids.
    runs: Vec<Run>,
}

impl NodeIds {
    /// `None` if `id` is in no run.
    #[inline]
    pub(crate) fn get(&self, id: u32) -> Option<u32> {
        let search = || self.runs[..self.runs.partition_point(|run| run.old <= id)].last()?.get(id);
        self.longest.get(id).or_else(search)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().copied()
    }

    /// The lowest number above all that it gives.
    pub(crate) fn end(&self) -> u64 {
        self.runs().map(|run| u64::from(run.new) + u64::from(run.count)).max().unwrap_or(0)
    }

    pub(crate) fn inverse(&self) -> Self {
        self.runs().map(|Run { old, count, new }| Run { old: new, count, new: old }).collect()
    }

    pub(crate) fn is_identity(&self) -> bool {
        self.runs().all(|run| run.old == run.new)
    }
}

impl FromIterator<Run> for NodeIds {
    fn from_iter<I: IntoIterator<Item = Run>>(parts: I) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for part in parts {
            let continues = |run: &&mut Run| {
                run.old.checked_add(run.count) == Some(part.old)
                    && run.new.checked_add(run.count) == Some(part.new)
            };
            match runs.last_mut().filter(continues) {
                Some(run) => run.count += part.count,
                None => runs.push(part),
            }
        }
        runs.sort_unstable_by_key(|run| run.old);
        Self { longest: runs.iter().copied().max_by_key(|run| run.count).unwrap_or_default(), runs }
    }
}
