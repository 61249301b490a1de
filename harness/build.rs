//! Lists the files in `cases/` for `src/catalogue`, so that adding a case is adding files.

use std::path::Path;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=cases");
    let names = fs::read_dir("cases")?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name.ends_with(".mlir") || name.ends_with(".out"));
    names.sort();
    let entry = |name| {
        format!("({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/cases/\", {name:?}))),\n")
    };
    let entries: String = names.iter().map(entry).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("cases.rs"), format!("&[\n{entries}]\n"))?)
}
