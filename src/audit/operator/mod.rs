//! Holds the images of a bundle to the platforms that it claims.

mod claims;
mod csv;
mod table;

use std::collections::HashMap;

pub use table::Table;

use super::images::Named;
use super::platform::is_linux;
use super::subject::Run;
use super::{Audit, Wanted};
use crate::base::elf::Arch;
use crate::base::failure::{Exit, Failure};
use crate::image::source::Opened;
use claims::about;
use csv::Operator;

/// An operator whose images have been listed.
pub struct Planned {
    source: String,
    /// Its mentions have gone into `images`.
    csv: Operator,
    claimed: Vec<Arch>,
    held_to: Vec<Wanted>,
    images: Vec<Used>,
}

struct Used {
    name: String,
    /// Where the CSV first names it.
    line: usize,
    runs: Vec<Run>,
    /// It is a related image that no Linux node runs, such as a chart or a Windows agent.
    is_exempt: bool,
}

impl Audit<'_> {
    pub fn add_operator(&mut self, source: &str, opened: &Opened) -> Result<(), Failure> {
        if !self.options.entrypoints.is_empty() {
            let cause =
                format!("{source} is a bundle, which gives each container's command itself");
            return Err(Failure::new(
                Exit::Usage,
                cause,
                "leave out --entrypoint, or name an image",
            ));
        }
        let mut csv = Operator::read(source, opened)?;
        self.is_alone = false;
        // OLM's package server adds this label where there is none.
        let names = csv.claims.clone().unwrap_or_else(|| vec!["amd64".into()]);
        let claimed = Vec::from_iter(names.iter().filter_map(|name| Arch::named(name)));
        let held_to = match &self.options.platforms[..] {
            [] => claimed.iter().copied().map(Wanted::of).collect(),
            asked => asked.to_vec(),
        };
        let images = used_images(&mut csv);
        let mut planned = Planned { source: source.to_owned(), csv, claimed, held_to, images };
        self.report.findings.extend(planned.gaps(&names, self.options.platforms.is_empty()));
        for used in &mut planned.images {
            let mut named = match self.images.0.remove(&used.name) {
                Some(known) => known,
                None => self.list(&used.name, &planned.csv, used.line)?,
            };
            if let Some(named) = &mut named {
                let has_linux = named.variants.iter().any(|it| is_linux(&it.platform));
                used.is_exempt = used.runs[0].names.is_none() && (named.is_data || !has_linux);
                if !used.is_exempt && !planned.held_to.is_empty() {
                    self.plan(&used.name, named, &planned.held_to, &used.runs)?;
                }
            }
            self.images.0.insert(used.name.clone(), named);
        }
        self.operators.push(planned);
        Ok(())
    }

    pub fn judge_operators(&mut self) {
        for planned in &self.operators {
            let table = Table::new(planned, &self.images, self.options.platforms.is_empty());
            let is_asked = !self.options.platforms.is_empty();
            for used in &planned.images {
                if let Some(Some(named)) = self.images.0.get(&used.name) {
                    self.report.findings.extend(planned.lacks(used, named, is_asked));
                }
            }
            self.report.findings.extend(planned.unclaimed(&table.complete));
            self.report.summary.operators.push(table);
        }
    }

    /// `None` for an image that is out of reach, which is reported where the CSV names it.
    fn list(&mut self, name: &str, csv: &Operator, line: usize) -> Result<Option<Named>, Failure> {
        match self.listing(name).and_then(Named::new) {
            Ok(named) => Ok(Some(named)),
            Err(failure) => {
                self.go_on_without(name, failure)?;
                let finding = self.report.findings.pop().map(|it| about(csv, line, it));
                self.report.findings.extend(finding);
                Ok(None)
            }
        }
    }
}

/// An image that a deployment runs is started in that way alone, though it is a related one too.
fn used_images(csv: &mut Operator) -> Vec<Used> {
    let (mut images, mut positions) = (Vec::new(), HashMap::new());
    for mention in csv.mentions.drain(..) {
        let position = *positions.entry(mention.image.clone()).or_insert(images.len());
        if position == images.len() {
            images.push(Used {
                name: mention.image,
                line: mention.line,
                runs: Vec::new(),
                is_exempt: false,
            });
        }
        let runs = &mut images[position].runs;
        match mention.container {
            Some((name, container)) => {
                runs.push(Run { container, names: Some((csv.name.clone(), name)), fails: false });
            }
            None if runs.is_empty() => runs.push(Run::default()),
            None => {}
        }
    }
    images
}
