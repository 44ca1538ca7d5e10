//! The name of a home's control socket.

use std::io;
use std::path::PathBuf;

use interprocess::local_socket::{GenericFilePath, Name, ToFsName};

use crate::Home;

pub struct Address {
    pub path: PathBuf,
    /// Keeps a path through /proc valid.
    _folder: Option<std::fs::File>,
}

impl Address {
    #[cfg(unix)]
    pub fn of(home: &Home) -> io::Result<Self> {
        use std::os::fd::AsRawFd;

        /// Systems allow a socket's path 104 or 108 bytes.
        const LONGEST: usize = 100;

        let path = home.run_folder().join("socket");
        if path.as_os_str().len() <= LONGEST {
            Ok(Self { path, _folder: None })
        } else if cfg!(target_os = "linux") {
            let folder = std::fs::File::open(home.run_folder())?;
            Ok(Self {
                path: format!("/proc/self/fd/{}/socket", folder.as_raw_fd()).into(),
                _folder: Some(folder),
            })
        } else {
            // On macOS each user has a private temporary folder.
            Ok(Self { path: std::env::temp_dir().join(short_name(home)?), _folder: None })
        }
    }

    /// A pipe's default access list lets only its owner and administrators write to it.
    #[cfg(windows)]
    pub fn of(home: &Home) -> io::Result<Self> {
        Ok(Self { path: format!(r"\\.\pipe\{}", short_name(home)?).into(), _folder: None })
    }

    pub fn name(&self) -> io::Result<Name<'_>> {
        self.path.as_path().to_fs_name::<GenericFilePath>()
    }
}

fn short_name(home: &Home) -> io::Result<String> {
    let folder = home.run_folder().canonicalize()?;
    Ok(format!("waybill-{}", crate::config::fingerprint(folder.as_os_str().as_encoded_bytes())))
}
