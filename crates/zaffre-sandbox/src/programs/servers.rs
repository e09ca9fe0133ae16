//! Finding the programs of a database server, and installing them where they are missing.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{COMPLETE, cache_folder, clear, conda, find_program, lock};
use crate::{Dialect, Error};

/// Root's own cache is closed to the user that PostgreSQL then runs as.
const OPEN_CACHE: &str = "/var/cache/zaffre";

/// Whether every user may go to this file or folder.
pub(crate) fn is_open_to_all(path: &Path) -> bool {
    let is_open = |step: &Path| fs::metadata(step).is_ok_and(|it| it.permissions().mode() & 0o001 != 0);
    path.canonicalize().is_ok_and(|path| path.ancestors().all(is_open))
}

/// The folder with the server's programs: one on `PATH`, or else one in the cache.
pub(crate) async fn find_or_install(dialect: Dialect, tell: &impl Fn(&str)) -> Result<PathBuf, Error> {
    let (package, programs): (_, &[_]) = match dialect {
        Dialect::Postgres => ("postgresql=17", &["postgres", "initdb"]),
        Dialect::MySql => ("mysql-server=8.4", &["mysqld"]),
    };
    let is_usable = |program: PathBuf| {
        // MariaDB installs a link under MySQL's name, and takes other options and statements.
        !program.canonicalize().is_ok_and(|it| it.ends_with("mariadbd"))
            && (!dialect.leaves_root() || is_open_to_all(&program))
    };
    let has_all = |folder: &PathBuf| programs.iter().all(|name| find_program(&[folder], name).is_some_and(is_usable));
    let folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if let Some(folder) = folders.iter().find(|folder| folder.is_absolute() && has_all(folder)) {
        return Ok(folder.clone());
    }
    let install = async {
        let cache =
            if dialect.leaves_root() { OPEN_CACHE.into() } else { cache_folder().ok_or(Error::NoCacheFolder)? };
        let folder = cache.join(package.replace('=', "-"));
        let installed = || Some(folder.join("bin")).filter(|bin| folder.join(COMPLETE).exists() && has_all(bin));
        if let Some(bin) = installed() {
            return Ok(bin);
        }
        let micromamba = find_program(&folders, "micromamba").ok_or(Error::NoMicromamba)?;
        let _lock = lock(&cache, tell).await?;
        if installed().is_none() {
            clear(&folder)?;
            tell(&format!("Installing {dialect} from conda-forge into {}, once", folder.display()));
            conda::install(&micromamba, &folder, &[package]).await?;
            fs::write(folder.join(COMPLETE), "").map_err(Error::io(format!("write to {}", folder.display())))?;
        }
        installed().ok_or(Error::Incomplete)
    };
    install.await.map_err(|cause| Error::InstallServer { programs: programs.join(" and "), source: Box::new(cause) })
}
