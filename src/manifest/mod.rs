//! A manifest file as OLM decodes it, with apimachinery's `YAMLOrJSONDecoder`.

mod decode;
mod parts;
mod reencode;

pub use decode::{Decoded, Undecodable, decode};
pub use reencode::{reencode, without_later_documents};

fn is_taken_for_json(text: &str) -> bool {
    text.trim_start().starts_with('{')
}
