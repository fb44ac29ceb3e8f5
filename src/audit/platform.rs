//! When two spellings mean one platform, as container runtimes judge it.

use std::str::FromStr;

use crate::base::elf::Arch;
use crate::image::oci::Platform;

/// A platform that the user asked for.
#[derive(Debug, Clone)]
pub struct Wanted {
    pub arch: Arch,
    /// Empty for any.
    variant: String,
}

impl Wanted {
    /// In any variant.
    pub fn of(arch: Arch) -> Self {
        Self { arch, variant: String::new() }
    }

    pub fn platform(&self) -> Platform {
        let (architecture, variant) = (self.arch.to_string(), self.variant.clone());
        Platform { os: "linux".to_owned(), architecture, variant }
    }

    pub fn is(&self, found: &Platform) -> bool {
        let usual_variant = match self.arch.to_string().as_str() {
            "amd64" => "v1",
            "arm64" => "v8",
            "arm" => "v7",
            _ => "",
        };
        let variant = if found.variant.is_empty() { usual_variant } else { &found.variant };
        found.os == "linux"
            && Arch::named(&found.architecture) == Some(self.arch)
            && (self.variant.is_empty() || self.variant == variant)
    }
}

impl FromStr for Wanted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.strip_prefix("linux/").unwrap_or(text);
        let (name, variant) = text.split_once('/').unwrap_or((text, ""));
        let arch = Arch::named(name).ok_or_else(|| {
            let names = Vec::from_iter(Arch::names()).join(", ");
            format!("write linux/ARCH or linux/ARCH/VARIANT, where ARCH is one of {names}")
        })?;
        Ok(Self { arch, variant: variant.to_owned() })
    }
}

/// What cpb can examine: Linux, on a CPU that it knows.
pub fn arch_of(platform: &Platform) -> Option<Arch> {
    Arch::named(&platform.architecture).filter(|_| is_linux(platform))
}

pub fn is_linux(platform: &Platform) -> bool {
    matches!(&*platform.os, "linux" | "")
}

/// A variant that only one of them states is no disagreement.
pub fn disagree(one: &Platform, other: &Platform) -> bool {
    let [arch, other_arch] =
        [one, other].map(|it| Arch::named(&it.architecture).ok_or(&it.architecture));
    let both_have_variants = !one.variant.is_empty() && !other.variant.is_empty();
    one.os != other.os || arch != other_arch || both_have_variants && one.variant != other.variant
}
