//! DER as nested lists of elements, which slice patterns take apart. Signatures and names are
//! compared as the bytes that they are, so each element keeps its own.

use der::{AnyRef, Decode, Reader, SliceReader};

pub const BOOLEAN: u8 = 0x01;
pub const INTEGER: u8 = 0x02;
pub const BIT_STRING: u8 = 0x03;
pub const OCTET_STRING: u8 = 0x04;
pub const OID: u8 = 0x06;
pub const UTC_TIME: u8 = 0x17;
pub const GENERALIZED_TIME: u8 = 0x18;
pub const SEQUENCE: u8 = 0x30;

#[derive(Clone, Copy)]
pub struct Element<'d> {
    pub tag: u8,
    pub content: &'d [u8],
    /// With its tag and length.
    pub whole: &'d [u8],
}

impl<'d> Element<'d> {
    /// `bytes` have to be one element and no more.
    pub fn parse(bytes: &'d [u8]) -> Option<Self> {
        let content = AnyRef::from_der(bytes).ok()?.value();
        Some(Self { tag: *bytes.first()?, content, whole: bytes })
    }

    pub fn content_of(self, tag: u8) -> Option<&'d [u8]> {
        (self.tag == tag).then_some(self.content)
    }

    /// The elements inside it, if it has that tag.
    pub fn items_of(self, tag: u8) -> Option<Vec<Self>> {
        let mut reader = SliceReader::new(self.content_of(tag)?).ok()?;
        let mut items = Vec::new();
        while !reader.is_finished() {
            items.push(Self::parse(reader.tlv_bytes().ok()?)?);
        }
        Some(items)
    }

    pub fn sequence(self) -> Option<Vec<Self>> {
        self.items_of(SEQUENCE)
    }

    /// A bit string of whole bytes.
    pub fn bits(self) -> Option<&'d [u8]> {
        self.content_of(BIT_STRING)?.strip_prefix(&[0])
    }

    pub fn boolean(self) -> Option<bool> {
        bool::from_der(self.whole).ok()
    }

    /// An integer that is not negative, whatever its tag.
    pub fn count(self) -> Option<usize> {
        let add = |sum: usize, &byte: &u8| sum.checked_mul(256)?.checked_add(byte.into());
        self.content.iter().try_fold(0, add).filter(|_| matches!(self.content, [..0x80, ..]))
    }

    /// As RFC 3339 text, which sorts as the times do and holds any year.
    pub fn time(self) -> Option<String> {
        let digits = str::from_utf8(self.content).ok()?.strip_suffix('Z')?;
        let century = match (self.tag, digits.len()) {
            (UTC_TIME, 12) if digits >= "50" => "19",
            (UTC_TIME, 12) => "20",
            (GENERALIZED_TIME, 14) => "",
            _ => return None,
        };
        let digits = format!("{century}{digits}");
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| {
            let [month, day, hour, minute, second] =
                [4, 6, 8, 10, 12].map(|at| &digits[at..at + 2]);
            format!("{}-{month}-{day}T{hour}:{minute}:{second}Z", &digits[..4])
        })
    }
}
