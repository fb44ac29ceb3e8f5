//! Reads a bundle for its ClusterServiceVersion alone, whatever is wrong with its other files.

use std::rc::Rc;

use super::bundle::{Bundle, Contents};
use super::configmap;
use super::csv::Csv;
use super::field::Field;
use super::kinds::CSV;
use super::manifest::{Undecodable, decode};
use crate::base::failure::Failure;
use crate::base::text;
use crate::base::yaml::Document;

/// A file that cannot be read matters only if it might hold the CSV that OLM installs.
pub fn read<'b>(bundle: &'b Bundle) -> Result<Contents<'b>, Failure> {
    let (mut contents, mut unreadable) = (Contents::default(), None);
    for (file, _) in configmap::load_order(bundle) {
        match bundle.read(file).map(|bytes| parse_csv(&bytes)) {
            Ok(Some(document)) => {
                contents.add_csv(file, Some(Rc::new(Csv::decode(&Field::root(document.root())))));
                unreadable = None;
            }
            Ok(None) => {}
            Err(error) => unreadable = Some(error),
        }
    }
    unreadable.map_or(Ok(contents), |error| Err(error.into()))
}

/// How the file was saved is for `check` to judge, so a mark or a leading `---` changes nothing.
fn parse_csv(bytes: &[u8]) -> Option<Document> {
    let text = text::decode(bytes).ok().filter(|text| text.contains(CSV))?;
    let decoded = match decode(text.as_bytes()) {
        Err(Undecodable::EmptyFirstDocument) => decode(text.replacen("\n---", "\n#", 1).as_bytes()),
        decoded => decoded,
    };
    let document = decoded.ok()?.document;
    (document.root().get("kind").as_str() == Some(CSV)).then_some(document)
}
