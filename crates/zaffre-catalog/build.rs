//! Packs and lists the generated files, so that a new group or provider needs no change to the code.
//!
//! The kernel maps a binary in large pieces, so text that nobody reads would count towards the operator's memory too.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=generated");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    for folder in ["kinds", "arm"] {
        let mut files = Vec::new();
        for entry in fs::read_dir(Path::new("generated").join(folder))? {
            let entry = entry?;
            if let Some(name) = entry.file_name().to_string_lossy().strip_suffix(".txt") {
                let packed = format!("{folder}-{name}.lz4");
                fs::write(out.join(&packed), lz4_flex::block::compress_prepend_size(&fs::read(entry.path())?))?;
                files.push(format!(r#"({name:?}, include_bytes!(concat!(env!("OUT_DIR"), "/{packed}")))"#));
            }
        }
        files.sort();
        fs::write(out.join(format!("{folder}.rs")), format!("&[{}]", files.join(",\n")))?;
    }
    Ok(())
}
