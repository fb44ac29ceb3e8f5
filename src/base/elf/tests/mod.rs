#[cfg(feature = "network")]
pub mod sample;

use super::*;

fn executable(class: u8, order: u8, machine: u16) -> Vec<u8> {
    let encode = if order == 2 { u16::to_be_bytes } else { u16::to_le_bytes };
    let mut bytes = vec![0; HEADER_BYTES];
    bytes[..7].copy_from_slice(&[0x7F, b'E', b'L', b'F', class, order, 1]);
    bytes[16..18].copy_from_slice(&encode(header::ET_EXEC));
    bytes[18..20].copy_from_slice(&encode(machine));
    bytes
}

#[test]
fn machine_class_and_byte_order_all_count() {
    for (class, order, machine, name) in [
        (2, 1, 62, "amd64"),
        (2, 1, 183, "arm64"),
        (2, 2, 22, "s390x"),
        (2, 1, 21, "ppc64le"),
        (2, 2, 21, "ppc64"),
        (1, 1, 62, "ELF machine 62 (32-bit, little-endian)"),
    ] {
        let header = Header::parse(&executable(class, order, machine)).unwrap();
        assert_eq!(header.arch.to_string(), name);
    }
}

#[test]
fn own_architecture_is_that_of_the_running_file() {
    let header = Header::from_file(&std::env::current_exe().unwrap()).unwrap().unwrap();
    assert_eq!(header.arch, Arch::OWN);
}

#[test]
fn scripts_and_cut_headers_are_no_elf() {
    assert_eq!(Header::parse(b"#!/bin/sh\n"), None);
    assert_eq!(Header::parse(&executable(2, 1, 62)[..20]), None);
}
