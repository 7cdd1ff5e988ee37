//! A child is put into a job object, whose processes Windows kills when its handle closes.

use std::io;
use std::os::windows::io::AsRawHandle;
use std::path::Path;
use std::process::{Child, Command};

use win32job::{ExtendedLimitInfo, Job};

#[derive(Debug)]
pub(super) struct Tether {
    job: Job,
}

impl Tether {
    pub(super) fn spawn(
        command: &mut Command,
        _output: Option<&Path>,
    ) -> io::Result<(Child, Self)> {
        let job = Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())?;
        let mut child = command.spawn()?;
        // A child that has ended already cannot join a job, and needs none.
        if let Err(error) = job.assign_process(child.as_raw_handle() as isize)
            && child.try_wait()?.is_none()
        {
            child.kill()?;
            return Err(error.into());
        }
        Ok((child, Self { job }))
    }

    /// Kills what a child that has been waited for left behind.
    pub(super) fn release(self) {
        drop(self.job);
    }
}
