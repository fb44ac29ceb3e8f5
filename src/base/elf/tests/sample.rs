//! Writes small 64-bit ELF files that are the same on every machine. They load, but hold no code.
//!
//! The tests in `tests/it` include this file too, so it needs nothing but `std`.

const HEADER_BYTES: usize = 64;
const SEGMENT_BYTES: usize = 56;
/// After the header and room for three segments.
const STRINGS_OFFSET: usize = HEADER_BYTES + 3 * SEGMENT_BYTES;

#[derive(Clone, Copy, Default)]
pub struct Sample<'a> {
    /// The OCI name.
    pub arch: &'a str,
    pub loader: Option<&'a str>,
    pub soname: Option<&'a str>,
    pub needed: &'a [&'a str],
    pub rpath: Option<&'a str>,
    pub runpath: Option<&'a str>,
    pub defined_version: Option<&'a str>,
    /// A library, and a version of it.
    pub needed_version: Option<(&'a str, &'a str)>,
    /// What glibc's loader has compiled in, such as `/usr/lib/`.
    pub default_path: Option<&'a str>,
}

impl<'a> Sample<'a> {
    /// A static program.
    pub fn new(arch: &'a str) -> Self {
        Self { arch, ..Self::default() }
    }

    pub fn glibc_loader(arch: &'a str) -> Self {
        Self { soname: Some("ld.so.1"), default_path: Some("/usr/lib/"), ..Self::new(arch) }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut file = vec![0; STRINGS_OFFSET + 1];
        let mut segments = Vec::new();
        if let Some(loader) = self.loader {
            segments.push((3, file.len(), loader.len() + 1));
            add_string(&mut file, loader);
        }
        if let Some(path) = self.default_path {
            add_string(&mut file, path);
        }
        let entries = self.add_dynamic_tables(&mut file);
        if !entries.is_empty() {
            segments.push((2, file.len(), 16 * (entries.len() + 2)));
            for (tag, value) in entries.into_iter().chain([(5, STRINGS_OFFSET), (0, 0)]) {
                file.extend(self.record(&[(8, tag), (8, value)]));
            }
        }
        segments.push((1, 0, file.len()));

        let mut headers = self.header(segments.len());
        for (kind, offset, size) in segments {
            headers.extend(self.record(&[(4, kind), (4, 5), (8, offset), (8, offset), (8, 0)]));
            headers.extend(self.record(&[(8, size), (8, size), (8, 1)]));
        }
        file[..headers.len()].copy_from_slice(&headers);
        file
    }

    fn header(&self, segments: usize) -> Vec<u8> {
        let (byte_order, machine) = match self.arch {
            "amd64" => (1, 62),
            "arm64" => (1, 183),
            "s390x" => (2, 22),
            other => panic!("no such architecture: {other}"),
        };
        let mut header = vec![0x7F, b'E', b'L', b'F', 2, byte_order, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0];
        header.extend(self.record(&[(2, 3), (2, machine), (4, 1), (8, STRINGS_OFFSET)]));
        header.extend(self.record(&[(8, HEADER_BYTES), (8, 0), (4, 0), (2, HEADER_BYTES)]));
        header.extend(self.record(&[(2, SEGMENT_BYTES), (2, segments), (6, 0)]));
        header
    }

    /// Returns the tags and the values of the dynamic section.
    fn add_dynamic_tables(&self, file: &mut Vec<u8>) -> Vec<(usize, usize)> {
        let mut entries = Vec::new();
        for name in self.needed {
            entries.push((1, add_string(file, name)));
        }
        for (tag, text) in [(14, self.soname), (15, self.rpath), (29, self.runpath)] {
            if let Some(text) = text {
                entries.push((tag, add_string(file, text)));
            }
        }
        if let Some(version) = self.defined_version {
            let name = add_string(file, version);
            entries.push((0x6FFF_FFFC, file.len()));
            file.extend(self.record(&[(2, 1), (6, 0), (4, 0), (4, 20), (4, 0), (4, name), (4, 0)]));
        }
        if let Some((library, version)) = self.needed_version {
            let (library, name) = (add_string(file, library), add_string(file, version));
            entries.push((0x6FFF_FFFE, file.len()));
            file.extend(self.record(&[(2, 1), (2, 1), (4, library), (4, 16), (4, 0)]));
            file.extend(self.record(&[(8, 0), (4, name), (4, 0)]));
        }
        entries
    }

    /// Each field is a width in bytes, and a value.
    fn record(&self, fields: &[(usize, usize)]) -> Vec<u8> {
        let mut record = Vec::new();
        for &(width, value) in fields {
            match self.arch {
                "s390x" => record.extend(&value.to_be_bytes()[8 - width..]),
                _ => record.extend(&value.to_le_bytes()[..width]),
            }
        }
        record
    }
}

/// Returns its index in the string table.
fn add_string(file: &mut Vec<u8>, text: &str) -> usize {
    let index = file.len() - STRINGS_OFFSET;
    file.extend(text.bytes().chain([0]));
    index
}
