//! What the unit tests of the rules share: a small root file system, and a start in it.

use super::inventory::{Inspector, Inventory};
use super::start::{self, Container};
use super::{Subject, Wanted};
use crate::base::elf::Arch;
pub use crate::base::elf::tests::sample::Sample;
use crate::base::failure::Failure;
use crate::image::layers::{Consume, Layers};
use crate::image::oci::Process;

/// An amd64 system whose files belong to root, with mode 0755.
#[derive(Default)]
pub struct Root {
    files: Vec<(String, Vec<u8>)>,
}

impl Root {
    /// With static programs of these names in `/bin`.
    pub fn with_programs(names: &[&str]) -> Self {
        let program = |name| (format!("bin/{name}"), Sample::new("amd64").bytes());
        Self { files: names.iter().map(program).collect() }
    }

    pub fn with(mut self, path: &str, content: impl Into<Vec<u8>>) -> Self {
        self.files.push((path[1..].to_owned(), content.into()));
        self
    }

    pub fn inventory(&self) -> Inventory {
        Inventory::from_layers(self, Inspector::default().for_next_image()).unwrap()
    }

    /// The messages of a start, without the words that they all begin with.
    pub fn start(&self, env: &[&str], argv: &[&str]) -> Vec<String> {
        let process = Process { cmd: strings(argv), env: strings(env), ..Process::default() };
        let start = start::follow(&subject(&self.inventory()), &process, &Container::default());
        let messages = start.findings.into_iter().map(|finding| finding.message);
        messages.map(|message| message.replace("linux/amd64 cannot start: ", "")).collect()
    }
}

impl Layers for Root {
    fn count(&self) -> usize {
        1
    }

    fn stream(&self, _: usize, consume: Consume) -> Result<(), Failure> {
        let mut tar = tar::Builder::new(Vec::new());
        for (path, content) in &self.files {
            let mut header = tar::Header::new_gnu();
            header.set_mode(0o755);
            header.set_size(content.len() as u64);
            tar.append_data(&mut header, path, &content[..]).unwrap();
        }
        consume(&mut &tar.into_inner().unwrap()[..]).unwrap();
        Ok(())
    }
}

pub fn subject(files: &Inventory) -> Subject<'_> {
    let platform = Wanted::new(Arch::AMD64).platform();
    Subject { files, platform, arch: Arch::AMD64, image: None, allowed: &[] }
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}
