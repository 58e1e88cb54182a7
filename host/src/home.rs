//! Where Berth keeps its own files.

use std::fs::DirBuilder;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use directories::ProjectDirs;

use crate::error::{Context, ErrorKind, Result};
use crate::util::short_digest;

/// A socket's path may have 104 bytes, and plugins need some of them.
const LONGEST_RUN_FOLDER: usize = 56;

/// Berth's folders. Each exists, is private to the user and has its links resolved.
pub struct Home {
    config: PathBuf,
    data: PathBuf,
    cache: PathBuf,
    run: PathBuf,
    /// Keeps this home's containers apart from another's on the same engine.
    pub id: String,
}

impl Home {
    pub fn find() -> Result<Self> {
        let (config, data, cache) =
            match std::env::var_os("BERTH_HOME").filter(|home| !home.is_empty()) {
                Some(home) => {
                    (PathBuf::from(&home), PathBuf::from(&home), Path::new(&home).join("cache"))
                }
                None => {
                    let folders = ProjectDirs::from("", "", "berth").ok_or_else(|| {
                        ErrorKind::NotFound
                            .because("there is no home folder")
                            .fix("Set HOME or BERTH_HOME.")
                    })?;
                    (
                        folders.config_dir().into(),
                        folders.data_local_dir().into(),
                        folders.cache_dir().into(),
                    )
                }
            };
        let data = private_folder(&data)?;
        let id = short_digest(data.as_os_str().as_bytes());

        // Not XDG_RUNTIME_DIR or TMPDIR: every client must find the same socket, whatever it inherits.
        let user = rustix::process::getuid().as_raw();
        let mut run = data.join("run");
        if run.as_os_str().len() > LONGEST_RUN_FOLDER {
            run = format!("/tmp/berth-{user}-{id}").into();
        }
        private_folder(&run)?;
        let metadata = run.symlink_metadata().context(run.display())?;
        if metadata.uid() != user || metadata.mode() & 0o077 != 0 {
            return Err(ErrorKind::Denied
                .because(format_args!("{} is not private to this user", run.display()))
                .fix("Remove that folder."));
        }
        let run = private_folder(&run)?;
        Ok(Self { config: private_folder(&config)?, data, cache: private_folder(&cache)?, run, id })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    pub fn state_file(&self) -> PathBuf {
        self.data.join("state.db")
    }

    pub fn log_file(&self) -> PathBuf {
        self.data.join("daemon.log")
    }

    pub fn lock_file(&self) -> PathBuf {
        self.data.join("daemon.lock")
    }

    pub fn socket(&self) -> PathBuf {
        self.run.join("daemon.sock")
    }

    /// Where Podman listens when Berth has started its service.
    pub fn engine_socket(&self) -> PathBuf {
        self.run.join("podman.sock")
    }

    pub fn code_cache(&self) -> PathBuf {
        self.cache.join("code")
    }

    pub fn build_cache(&self) -> PathBuf {
        self.cache.join("build")
    }

    /// Added to the ports that containers wish for, so that several homes do not compete for them.
    pub fn port_offset(&self) -> u16 {
        let is_default = !self.cache.starts_with(&self.data);
        if is_default { 0 } else { u16::from_str_radix(&self.id[..3], 16).unwrap_or(0) }
    }

    pub fn installed_plugins(&self) -> PathBuf {
        self.data.join("plugins")
    }

    pub fn plugin_data(&self, plugin: &str) -> PathBuf {
        self.data.join("data").join(plugin)
    }

    pub fn plugin_run(&self, plugin: &str) -> PathBuf {
        self.run.join(plugin)
    }

    /// Whether `path` lies in one of these folders.
    pub fn holds(&self, path: &Path) -> bool {
        self.folders().any(|folder| path.starts_with(folder))
    }

    /// Whether one of these folders lies in `path`.
    pub fn lies_in(&self, path: &Path) -> bool {
        self.folders().any(|folder| folder.starts_with(path))
    }

    fn folders(&self) -> impl Iterator<Item = &PathBuf> {
        [&self.config, &self.data, &self.cache, &self.run].into_iter()
    }
}

/// Creates a folder that only the user can enter, if it is missing, and resolves its path.
pub fn private_folder(path: &Path) -> Result<PathBuf> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.and_then(|()| path.canonicalize()).context(format_args!("creating {}", path.display()))
}
