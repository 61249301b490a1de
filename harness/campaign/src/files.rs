//! Finding programs on disk.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// The file itself, or the `.mlir` files under a folder in order. Links to folders are not followed.
pub fn mlir_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut paths = entries.map(|entry| Ok(entry?.into_path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "mlir") && !path.is_dir());
    Ok(paths)
}
