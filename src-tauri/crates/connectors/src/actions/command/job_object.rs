//! On Windows, a job object holds all the processes of a run.

use std::any::Any;
use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle};

use process_wrap::tokio::{ChildWrapper, CommandWrap, CreationFlags, JobObject, JobObjectChild, KillOnDrop};
use windows::Win32::Foundation::HANDLE;
use windows::Win32::System::JobObjects::{
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION, JobObjectExtendedLimitInformation, SetInformationJobObject,
};

use crate::launch;

/// Windows ends the job's processes when its last handle closes, however the hub ends.
pub fn start(mut command: CommandWrap) -> io::Result<Box<dyn ChildWrapper>> {
    // `JobObject` replaces the command's flags, and keeps only those that it is given this way.
    command.wrap(CreationFlags(launch::CREATION_FLAGS)).wrap(KillOnDrop).wrap(JobObject).spawn()
}

/// Spares what a finished command has left running on purpose.
pub fn release(child: &dyn ChildWrapper) -> io::Result<()> {
    let child: &dyn Any = child;
    let child = child.downcast_ref::<JobObjectChild>().ok_or_else(|| io::Error::other("it has no job"))?;
    let job = HANDLE(child.job_handle().as_handle().as_raw_handle());
    let no_limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    let (limits, size) = ((&raw const no_limits).cast(), size_of_val(&no_limits) as u32);
    // SAFETY: `child` keeps the handle open, and `limits` points to the structure that this class takes.
    unsafe { SetInformationJobObject(job, JobObjectExtendedLimitInformation, limits, size) }
        .map_err(io::Error::other)
}
