//! What a real program said of each channel. `CPB_RECORD=1` regenerates it.
//!
//! A channel takes two lines: itself, and then the answer.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::channel::Channel;
use super::{RECORDED_SEED, generate, seed};

pub type Said = Vec<(Channel, String)>;

fn file(program: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/catalogs/random/recorded");
    folder.join(format!("{program}.txt"))
}

pub fn keep(program: &str, said: &Said) {
    if env::var_os("CPB_RECORD").is_none() {
        return;
    }
    assert_eq!(seed(), RECORDED_SEED, "record without CPB_SEED");
    let lines = said.iter().map(|(channel, answer)| format!("{channel}\n  {answer}\n"));
    fs::create_dir_all(file(program).parent().unwrap()).unwrap();
    fs::write(file(program), String::from_iter(lines)).unwrap();
}

pub fn replay(program: &str) -> Said {
    let (channels, text) =
        (generate::channels(RECORDED_SEED), fs::read_to_string(file(program)).unwrap());
    let mut said = Said::new();
    for lines in Vec::from_iter(text.lines()).chunks(2) {
        let (number, _) = lines[0].split_once(':').unwrap();
        let channel = &channels[number.parse::<usize>().unwrap()];
        assert_eq!(channel.to_string(), lines[0], "the generator has changed: record again");
        said.push((channel.clone(), lines[1].trim().to_owned()));
    }
    assert!(!said.is_empty());
    said
}
