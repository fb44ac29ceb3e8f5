//! Damaged programs and odd command lines never crash an audit.

use std::fs;

use serde_json::json;

use super::root::Root;
use super::{audit_image, program};
use crate::support::dist::Arch;
use crate::support::handmade::Layer;

#[test]
fn damage_anywhere_in_the_tables_of_a_program_gets_a_verdict() {
    let (root, mut random) = (Root::with_programs("true"), fastrand::Rng::with_seed(13));
    root.compile("/whole", "int main() {}", "-s -Wl,-z,noseparate-code,-z,norelro,-rpath,$ORIGIN");
    let whole = fs::read(root.sandbox.path("root/whole")).unwrap();
    let mut flags = String::new();
    for index in 0..500 {
        let mut damaged = whole.clone();
        for _ in 0..random.usize(1..20) {
            damaged[random.usize(20..whole.len())] = random.choice([0, 1, 16, 0x7F, 0xFF]).unwrap();
        }
        root.write(&format!("/{index}"), damaged);
        flags += &format!(" --entrypoint /{index}");
    }
    root.audit(&json!([]), &flags).fails(1, &[]).prints("damaged headers");
}

#[test]
fn any_script_gets_a_verdict() {
    let pieces =
        r#"sh -c exec env -S -u set -eo cd export A= $A ${A} "$@" $ { } ' " \ ; && > # /0 /1 é"#;
    let pieces: Vec<_> = pieces.split(' ').chain([" ", " ", " ", " ", "\n"]).collect();
    let mut random = fastrand::Rng::with_seed(13);
    let mut layer =
        program(Layer::new(), "bin/sh", fs::read("/bin/busybox").unwrap()).symlink("bin/env", "sh");
    let mut flags = String::new();
    for index in 0..2000 {
        let first = random.choice(["#!/bin/sh\n", "#!/bin/env ", "#!/bin/sh -"]).unwrap();
        let rest: String =
            (0..random.usize(..12)).map(|_| random.choice(&pieces).copied().unwrap()).collect();
        layer = program(layer, &index.to_string(), format!("{first}{rest}"));
        flags += &format!(" --entrypoint /{index}");
    }
    audit_image(Arch::host().name, json!({}), [layer], &flags).fails(1, &[]).prints("endless");
}
