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
    pub fn new(arch: Arch) -> Self {
        Self { arch, variant: String::new() }
    }

    pub fn platform(&self) -> Platform {
        let (architecture, variant) = (self.arch.to_string(), self.variant.clone());
        Platform { os: "linux".to_owned(), architecture, variant }
    }

    pub fn matches(&self, found: &Platform) -> bool {
        let usual_variant = match self.arch.to_string().as_str() {
            "amd64" => "v1",
            "arm64" => "v8",
            "arm" => "v7",
            _ => "",
        };
        let variant = if found.variant.is_empty() { usual_variant } else { &found.variant };
        found.os == "linux"
            && Arch::from_name(&found.architecture) == Some(self.arch)
            && (self.variant.is_empty() || self.variant == variant)
    }
}

impl FromStr for Wanted {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.strip_prefix("linux/").unwrap_or(text);
        let (name, variant) = text.split_once('/').unwrap_or((text, ""));
        let arch = Arch::from_name(name).ok_or_else(|| {
            let names = Arch::names().join(", ");
            format!("write linux/ARCH or linux/ARCH/VARIANT, where ARCH is one of {names}")
        })?;
        Ok(Self { arch, variant: variant.to_owned() })
    }
}

/// What cpb can examine: Linux, on a CPU that it knows.
pub fn arch_of(platform: &Platform) -> Option<Arch> {
    if is_linux(platform) { Arch::from_name(&platform.architecture) } else { None }
}

pub fn is_linux(platform: &Platform) -> bool {
    matches!(&*platform.os, "linux" | "")
}

/// A variant that only one of them states is no disagreement.
pub fn disagree(one: &Platform, other: &Platform) -> bool {
    let is_same_arch =
        match (Arch::from_name(&one.architecture), Arch::from_name(&other.architecture)) {
            (None, None) => one.architecture == other.architecture,
            (arch, other_arch) => arch == other_arch,
        };
    let both_have_variants = !one.variant.is_empty() && !other.variant.is_empty();
    one.os != other.os || !is_same_arch || both_have_variants && one.variant != other.variant
}

#[cfg(test)]
mod tests {
    use super::*;

    fn platform(text: &str) -> Platform {
        let mut parts = text.split('/').map(str::to_owned);
        let mut next = || parts.next().unwrap_or_default();
        Platform { os: next(), architecture: next(), variant: next() }
    }

    #[test]
    fn a_platform_without_a_variant_has_the_usual_one() {
        for (wanted, found, matches) in [
            ("arm64", "linux/aarch64", true),
            ("linux/arm64/v8", "linux/arm64", true),
            ("amd64", "linux/amd64/v3", true),
            ("amd64/v3", "linux/amd64", false),
            ("amd64", "windows/amd64", false),
        ] {
            let wanted: Wanted = wanted.parse().unwrap();
            assert_eq!(wanted.matches(&platform(found)), matches, "{wanted:?} {found}");
        }
    }

    #[test]
    fn an_index_and_a_config_disagree_only_in_what_both_state() {
        for (index, config, expected) in [
            ("linux/arm64/v8", "linux/aarch64", false),
            ("linux/arm/v6", "linux/arm/v7", true),
            ("linux/z80", "linux/z80", false),
            ("linux/z80", "linux/6502", true),
        ] {
            assert_eq!(disagree(&platform(index), &platform(config)), expected, "{index} {config}");
        }
    }
}
