//! The platforms that a ClusterServiceVersion's labels claim, and the findings about them.

use std::path::PathBuf;

use crate::audit::{Finding, Wanted};
use crate::base::elf::Arch;
use crate::base::text::listed;
use crate::olm::csv::ARCH_LABEL;
use crate::report::codes::audit as codes;

pub struct Claims {
    pub operator: String,
    pub file: PathBuf,
    /// The architectures that are labelled `supported`. `None` if no label names any.
    pub labels: Option<Vec<String>>,
    pub labels_line: usize,
    /// The platforms of `--platform`, which are required in place of the claims.
    pub asked: Vec<Wanted>,
}

impl Claims {
    pub fn arches(&self) -> Vec<Arch> {
        match &self.labels {
            Some(names) => names.iter().filter_map(|name| Arch::from_name(name)).collect(),
            // OLM's package server adds this label where there is none.
            None => vec![Arch::AMD64],
        }
    }

    /// What every image has to have.
    pub fn required(&self) -> Vec<Wanted> {
        match &self.asked[..] {
            [] => self.arches().into_iter().map(Wanted::new).collect(),
            asked => asked.to_vec(),
        }
    }

    /// What the CSV leaves unexamined.
    pub fn gaps(&self, has_images: bool) -> Vec<Finding> {
        let (name, mut findings) = (&self.operator, Vec::new());
        let labels = self.labels.iter().flatten();
        let unknown: Vec<_> = labels.filter(|arch| Arch::from_name(arch).is_none()).collect();
        if self.asked.is_empty() && !unknown.is_empty() {
            let message = format!("{name} claims {}, which cpb does not know", listed(unknown, 6));
            let fix = "use Go's name for a CPU that Kubernetes runs on, or remove the label";
            findings.push(codes::UNKNOWN_ARCHITECTURE.finding(message, fix));
        }
        if !has_images {
            let message = format!("{name} names no image, so nothing was examined");
            findings.push(codes::NOTHING_TO_EXAMINE.finding(message, "give it a deployment"));
        } else if self.required().is_empty() {
            let message = format!("{name} supports no known CPU, so nothing was examined");
            let fix = format!("label it {ARCH_LABEL}ARCH: supported, or pass --platform");
            findings.push(codes::NOTHING_TO_EXAMINE.finding(message, fix));
        }
        findings.into_iter().map(|finding| self.at(self.labels_line, finding)).collect()
    }

    /// `image` lacks a required platform, and has those that are `present`.
    pub fn missing(&self, required: &Wanted, image: &str, present: &str) -> Finding {
        let (name, platform, arch) = (&self.operator, required.platform(), required.arch);
        let build = format!("build that image for {platform}");
        let (claim, fix) = if !self.arches().contains(&arch) {
            let build = format!("have that image built for {platform}");
            ("does not run on", format!("{build}, or keep the operator off such nodes"))
        } else if self.labels.is_none() {
            ("has no arch label and so claims", format!("{build}, or add {ARCH_LABEL}ARCH labels"))
        } else {
            ("claims", format!("{build}, or remove the label {ARCH_LABEL}{arch}"))
        };
        let message = format!("{name} {claim} {platform}: {image} is only for {present}");
        let mut finding: Finding = codes::MISSING_PLATFORM.finding(message, fix);
        finding.facts.platform = platform.to_string();
        finding.facts.image = Some(image.to_owned());
        finding
    }

    /// `complete` is a platform that every image has.
    pub fn unclaimed(&self, complete: &Wanted) -> Option<Finding> {
        let (name, platform, arch) = (&self.operator, complete.platform(), complete.arch);
        if self.arches().contains(&arch) {
            return None;
        }
        let message = format!("every image of {name} has {platform}, which no label claims");
        let fix = format!("if it works there, label the CSV {ARCH_LABEL}{arch}: supported");
        let mut finding: Finding = codes::UNCLAIMED_PLATFORM.finding(message, fix);
        finding.facts.platform = platform.to_string();
        Some(self.at(self.labels_line, finding))
    }

    /// Places a finding on that line of the CSV.
    pub fn at(&self, line: usize, mut finding: Finding) -> Finding {
        finding.facts.operator = Some(self.operator.clone());
        finding.at(&self.file, Some(line))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::audit::tests::strings;

    fn claims(labels: Option<&[&str]>, asked: &[Arch]) -> Claims {
        Claims {
            operator: "a.v1".into(),
            file: "csv.yaml".into(),
            labels: labels.map(strings),
            labels_line: 3,
            asked: asked.iter().copied().map(Wanted::new).collect(),
        }
    }

    #[test]
    fn a_missing_platform_says_why_it_was_required() {
        for (claims, expected) in [
            (claims(None, &[]), "a.v1 has no arch label and so claims linux/amd64"),
            (claims(Some(&["arm64"]), &[]), "a.v1 claims linux/arm64"),
            (claims(Some(&["arm64"]), &[Arch::AMD64]), "a.v1 does not run on linux/amd64"),
        ] {
            let finding = claims.missing(&claims.required()[0], "b", "none");
            assert_eq!(finding.message, format!("{expected}: b is only for none"));
        }
    }

    #[test]
    fn an_unknown_claim_is_a_gap_unless_a_platform_is_asked_for() {
        let gaps =
            |asked| claims(Some(&["z80"]), asked).gaps(true).into_iter().map(|gap| gap.code.name);
        assert_eq!(gaps(&[]).collect::<Vec<_>>(), ["unknown-architecture", "nothing-to-examine"]);
        assert_eq!(gaps(&[Arch::AMD64]).count(), 0);
    }

    #[test]
    fn only_a_platform_without_a_label_is_unclaimed() {
        let line = |arch| claims(None, &[]).unclaimed(&Wanted::new(arch)).map(|note| note.line);
        assert_eq!(line(Arch::AMD64), None);
        assert_eq!(line(Arch::ARM64), Some(Some(3)));
    }
}
