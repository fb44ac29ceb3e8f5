//! Notes each finding code that the binary prints, as a file in the folder `CPB_CODES_SEEN`.

use std::fs::File;
use std::path::PathBuf;

pub fn folder() -> Option<PathBuf> {
    std::env::var_os("CPB_CODES_SEEN").map(PathBuf::from)
}

pub fn note_those_in(stdout: &[u8]) {
    let Some(folder) = folder() else { return };
    for line in String::from_utf8_lossy(stdout).lines().map(str::trim_start) {
        let starts = ["error[", "warning[", "note[", "\"code\": \""];
        let rest = starts.into_iter().find_map(|start| line.strip_prefix(start));
        if let Some((code, _)) = rest.and_then(|rest| rest.split_once([']', '"'])) {
            File::create(folder.join(code)).unwrap();
        }
    }
}
