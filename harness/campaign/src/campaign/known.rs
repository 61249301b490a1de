//! The findings and programs whose causes are not new.

use std::path::{Path, PathBuf};

use super::CampaignError;
use super::folder::read_group;
use super::group::{GROUP, Group};
use crate::mlir_files;

#[derive(Clone)]
pub(super) struct Known {
    /// The file of its program.
    pub file: PathBuf,
    /// What a campaign said of it, if it is a finding.
    pub group: Option<Group>,
}

impl Known {
    /// Its folder if it has one of its own, or else its file.
    pub fn name(&self) -> String {
        self.file.parent().filter(|_| self.group.is_some()).unwrap_or(&self.file).display().to_string()
    }
}

/// The findings and other programs under these folders, at any depth.
pub(super) fn read(folders: &[PathBuf]) -> Result<Vec<Known>, CampaignError> {
    let mut all = Vec::new();
    for root in folders {
        let files = root.metadata().and_then(|_| mlir_files(root));
        for file in files.map_err(|error| CampaignError::Io { path: root.clone(), error })? {
            let folder = file.parent().unwrap_or(Path::new(""));
            let is_finding = ["input.mlir", "report.md"].iter().all(|name| folder.join(name).is_file());
            let mut below = file.strip_prefix(root).unwrap_or(&file).iter();
            let is_hidden = below.any(|name| name.as_encoded_bytes().starts_with(b"."));
            if !is_hidden && (!is_finding || file.ends_with("input.mlir")) {
                let group =
                    (is_finding && folder.join(GROUP).is_file()).then(|| read_group(folder)).transpose()?;
                all.push(Known { file, group });
            }
        }
    }
    Ok(all)
}
