//! Does every binary match its image's platform? `docs/audit.md` explains each code.

mod entry_point;
mod excuse;
mod foreign;
mod inventory;
mod platform;

pub use excuse::Allowed;
pub use platform::Wanted;

use crate::elf::Arch;
use crate::failure::{Exit, Failure};
use crate::finding::{Code, Finding};
use crate::oci::{self, Image, Listing, Platform};
use crate::source::{Content, refuse_image_archive};
use crate::text::listed;
use inventory::Inventory;

const MISSING_PLATFORM: Code = Code::error("missing-platform");
const PLATFORM_MISMATCH: Code = Code::error("platform-mismatch");
const UNKNOWN_ARCHITECTURE: Code = Code::warning("unknown-architecture");
const NOT_LINUX: Code = Code::note("not-linux");

pub struct Options {
    /// With none, all platforms of an image, and this machine's for plain files.
    pub platforms: Vec<Wanted>,
    pub allowed: Vec<Allowed>,
}

#[derive(Default)]
pub struct Audit {
    pub findings: Vec<Finding>,
    pub examined: Vec<Examined>,
}

/// The count of one platform's files.
pub struct Examined {
    pub platform: Platform,
    pub files: usize,
    /// The ELF files among them, in three kinds.
    pub matching: usize,
    pub foreign: usize,
    pub excused: usize,
}

/// One file system, and the platform that it is held to.
struct Subject<'s> {
    inventory: Inventory,
    platform: Platform,
    arch: Arch,
    /// A directory or a plain tar has none.
    image: Option<&'s Image>,
}

pub fn audit(content: &Content, options: &Options) -> Result<Audit, Failure> {
    let mut audit = Audit::default();
    let sole_platform = || match &options.platforms[..] {
        [] => Ok(Wanted::own()),
        [only] => Ok(only.clone()),
        _ => Err(Failure::new(
            Exit::Usage,
            "a directory or a plain tar has one platform, but several are asked for",
            "give --platform once",
        )),
    };
    let (wanted, inventory) = match content {
        Content::Images(listing) => return audit.add_images(listing, options).map(|()| audit),
        Content::Directory(root) => (sole_platform()?, Inventory::of_directory(root)?),
        Content::Tar(tar) => {
            let (wanted, inventory) = (sole_platform()?, Inventory::of_layers(tar)?);
            refuse_image_archive(tar, |path| inventory.files.node(path).is_ok())?;
            (wanted, inventory)
        }
    };
    let subject =
        Subject { inventory, platform: wanted.platform(), arch: wanted.arch, image: None };
    audit.examine(&subject, options)?;
    Ok(audit)
}

impl Audit {
    fn add_images(&mut self, listing: &Listing, options: &Options) -> Result<(), Failure> {
        let wanted = &options.platforms;
        let is_wanted =
            |found: &Platform| wanted.is_empty() || wanted.iter().any(|one| one.is(found));
        let mut present = Vec::new();
        for entry in listing.entries.iter().filter(|entry| entry.may_be_image()) {
            if let Some(unwanted) = entry.platform.as_ref().filter(|stated| !is_wanted(stated)) {
                present.push(unwanted.clone());
            } else if let Some(image) = listing.image(entry)? {
                // A node chooses by what the index says.
                let platform = entry.platform.clone().unwrap_or_else(|| image.config.platform());
                present.push(platform.clone());
                if is_wanted(&platform) {
                    self.add_image(&image, platform, options)?;
                }
            }
        }
        if present.is_empty() {
            return Err(listing.failure(oci::Error::NoImage));
        }
        let absent = wanted.iter().filter(|one| !present.iter().any(|found| one.is(found)));
        self.findings.extend(absent.map(|one| missing_platform(&one.platform(), &present)));
        Ok(())
    }

    fn add_image(
        &mut self,
        image: &Image,
        platform: Platform,
        options: &Options,
    ) -> Result<(), Failure> {
        let configured = image.config.platform();
        if platform::disagree(&platform, &configured) {
            let message =
                format!("the index lists an image as {platform}, but its config says {configured}");
            let fix =
                format!("build that image with --platform {platform}, and make the index again");
            self.findings.push(about(&platform, PLATFORM_MISMATCH.finding(message, fix)));
        }
        let unexamined = match Arch::named(&platform.architecture) {
            _ if !matches!(&*platform.os, "linux" | "") => NOT_LINUX.finding(
                format_args!("{platform} was not examined, as it is not Linux"),
                "none is needed; --platform leaves it out",
            ),
            None => UNKNOWN_ARCHITECTURE.finding(
                format_args!("{platform} was not examined, as cpb does not know that architecture"),
                "if the name is a mistake, build the image with --platform linux/ARCH",
            ),
            Some(arch) => {
                let inventory = Inventory::of_layers(image)?;
                return self
                    .examine(&Subject { inventory, platform, arch, image: Some(image) }, options);
            }
        };
        self.findings.push(about(&platform, unexamined));
        Ok(())
    }

    fn examine(&mut self, subject: &Subject, options: &Options) -> Result<(), Failure> {
        let start = entry_point::follow(subject);
        let (foreign, examined) = foreign::find(subject, &start.programs, &options.allowed)
            .map_err(|error| {
                let cause = format!("cannot follow the links of {}: {error}", subject.platform);
                Failure::new(crate::tree::exit_for(&error), cause, crate::tree::fix_for(&error))
            })?;
        let findings = foreign.into_iter().chain(start.finding);
        self.findings.extend(findings.map(|finding| about(&subject.platform, finding)));
        self.examined.push(examined);
        Ok(())
    }
}

fn missing_platform(wanted: &Platform, present: &[Platform]) -> Finding {
    let message = format!("there is no image for {wanted}, only for {}", listed(present, 12));
    let fix = format!(
        "build one with --platform {wanted} and add it to the index, or use an image that has it"
    );
    about(wanted, MISSING_PLATFORM.finding(message, fix))
}

fn about(platform: &Platform, mut finding: Finding) -> Finding {
    finding.fields.insert("platform".to_owned(), platform.to_string().into());
    finding
}
