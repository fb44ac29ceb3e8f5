//! Tars that are damaged, sparse or piped, and archives of several images.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::process::Command;

use serde_json::{Value, json};
use tar::EntryType;

use crate::sources::{assert_contains_example, assert_example_copied};
use crate::support::handmade::{Handmade, Layer, digest, gzip, header};
use crate::support::{Outcome, Run, Sandbox, binary};

/// Runs a line of bash in which `cpb` is the binary.
fn shell(sandbox: &Sandbox, line: &str) -> Outcome {
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("cpb() {{ \"$CPB\" \"$@\"; }}; {line}")]).env("CPB", binary());
    bash.env("TMPDIR", sandbox.mkdir("tmp")).env("CPB_TERMINATION_LOG", "termination-log");
    bash.current_dir(sandbox.path("")).run()
}

/// The tar has to be refused as a file, compressed, and as a layer whose digest is right.
#[track_caller]
fn assert_damaged(sandbox: &Sandbox, tar: &[u8], message: &str) {
    sandbox.write("bad.tar", tar);
    sandbox.write("bad.tar.gz", gzip(tar));
    Handmade(sandbox).stack(&[tar.to_vec()]);
    for source in ["bad.tar", "bad.tar.gz", "oci:layout"] {
        sandbox.run(&format!("cpb --from {source} out")).fails(4, &[message]);
    }
}

#[test]
fn zeros_in_place_of_any_header_never_silently_lose_a_file() {
    let sandbox = Sandbox::with_bundle();
    sandbox.tool("tar -cf whole.tar -C image metadata manifests");
    let whole = fs::read(sandbox.path("whole.tar")).unwrap();
    let headers =
        (0..whole.len()).step_by(512).filter(|at| whole[at + 257..].starts_with(b"ustar"));
    let headers: Vec<_> = headers.collect();
    assert_eq!(headers.len(), 6);
    let last_but_one = headers[4];
    for (start, length) in headers.into_iter().map(|at| (at, 512)).chain([(last_but_one, 1024)]) {
        let mut tar = whole.clone();
        tar[start..start + length].fill(0);
        assert_damaged(&sandbox, &tar, "goes on after a block of zeros");
    }
    let mut last = Layer::bundle("").tar();
    let end = last.len() - 1024;
    last.splice(end..end, [vec![0; 1024], vec![b'x'; 512]].concat());
    assert_damaged(&sandbox, &last, "goes on after a block of zeros");
    assert_damaged(&sandbox, &whole.repeat(2), "goes on after a block of zeros");

    sandbox.write("signed.tar", [&whole[..], b"a signature"].concat());
    assert_contains_example(&sandbox, "signed.tar");
}

#[test]
fn a_sparse_file_is_read_whole_in_every_form() {
    let sandbox = Sandbox::with_bundle();
    let name = format!("manifests/{}", "long".repeat(30));
    let sparse = File::create(sandbox.path(&format!("image/{name}"))).unwrap();
    // So many pieces that the map of version 1.0 takes several blocks.
    for piece in 1..100 {
        sparse.write_all_at(format!("piece {piece}").as_bytes(), piece * 16_384).unwrap();
    }
    sparse.set_len(2 << 20).unwrap();
    File::create(sandbox.path("image/manifests/hole")).unwrap().set_len(1 << 20).unwrap();
    for form in
        ["gnu", "pax --sparse-version 0.0", "pax --sparse-version 0.1", "pax --sparse-version 1.0"]
    {
        sandbox.tool(&format!("tar -cf sparse.tar --sparse --format {form} image"));
        assert!(sandbox.path("sparse.tar").metadata().unwrap().len() < 1 << 20, "no holes: {form}");
        sandbox.run("cpb --from sparse.tar out").succeeds();
        sandbox.tool("diff --recursive image/manifests out/manifests");
        sandbox.remove("out");
    }
}

#[test]
fn a_sparse_map_that_does_not_add_up_is_refused() {
    let sandbox = Sandbox::new();
    let version_1 = [("major", "1"), ("realsize", "9")];
    for (records, content) in [
        (&[("size", "9"), ("map", "0,3")][..], "four"),
        (&[("size", "3"), ("map", "0,4")], "four"),
        (&[("size", "9"), ("map", "4,2,0,2")], "four"),
        (&[("size", "9"), ("map", "0,4,5")], "four"),
        (&[("size", "9"), ("map", "18446744073709551615,4")], "four"),
        (&[("map", "0,4")], "four"),
        (&[("major", "2"), ("realsize", "4")], "four"),
        (&version_1, &format!("{:\0<512}four", "1\n0\nx\n")),
    ] {
        let mut tar = tar::Builder::new(Vec::new());
        let records: Vec<_> =
            records.iter().map(|(key, value)| (format!("GNU.sparse.{key}"), value)).collect();
        tar.append_pax_extensions(records.iter().map(|(key, value)| (&**key, value.as_bytes())))
            .unwrap();
        tar.append(&header(EntryType::Regular, 0o644, content.len() as u64), content.as_bytes())
            .unwrap();
        assert_damaged(&sandbox, &tar.into_inner().unwrap(), "map of a sparse file");
    }
}

/// Writes `saved.tar` as Docker 25 does: a layout, with a `manifest.json` beside it.
fn docker_save(sandbox: &Sandbox, images: &[(Option<&str>, Vec<u8>)]) {
    let (layout, mut entries, mut saved) = (Handmade(sandbox), Vec::new(), Vec::new());
    let path =
        |blob: &Value| Handmade::path_of(blob["digest"].as_str().unwrap()).replace("layout/", "");
    for (name, tar) in images {
        let rootfs = json!({"type": "layers", "diff_ids": [digest(tar)]});
        let config = json!({"os": "linux", "architecture": "amd64", "rootfs": rootfs});
        let config = layout.blob("application/vnd.oci.image.config.v1+json", config.to_string());
        let layer = layout.blob("application/vnd.oci.image.layer.v1.tar", tar);
        let manifest = json!({"schemaVersion": 2, "config": config, "layers": [layer]});
        let mut entry = layout.blob(crate::support::handmade::MANIFEST, manifest.to_string());
        if let Some(name) = name {
            entry["annotations"] = json!({
                "io.containerd.image.name": format!("docker.io/library/{name}"),
                "org.opencontainers.image.ref.name": name.split_once(':').unwrap().1,
            });
        }
        entries.push(entry);
        saved.push(json!({
            "Config": path(&config),
            "RepoTags": name.map(|tag| [tag]),
            "Layers": [path(&layer)],
        }));
    }
    layout.list(&entries);
    sandbox.write("layout/manifest.json", json!(saved).to_string());
    sandbox.tool("tar -cf saved.tar -C layout blobs index.json manifest.json oci-layout");
}

#[test]
fn an_archive_of_two_images_is_refused_unless_one_is_named() {
    let sandbox = Sandbox::new();
    let (other, bundle) =
        (Layer::bundle("").file("manifests/more", "").tar(), Layer::bundle("").tar());
    let skopeo_reads = |source: &str| {
        let mut skopeo = Command::new("skopeo");
        skopeo.args(["inspect", "--raw", source]).current_dir(sandbox.path("")).run().code
            == Some(0)
    };
    for (first, second, name, listed) in [
        (Some("other:latest"), Some("bundle:latest"), "bundle:latest", "other:latest, "),
        (Some("other:latest"), None, "@1", "other:latest, @1"),
        (None, None, "@1", "@0, @1"),
    ] {
        docker_save(&sandbox, &[(first, other.clone()), (second, bundle.clone())]);
        for transport in ["oci-archive:", "docker-archive:"] {
            assert!(!skopeo_reads(&format!("{transport}saved.tar")));
            assert_contains_example(&sandbox, &format!("{transport}saved.tar:{name}"));
        }
        assert!(skopeo_reads(&format!("docker-archive:saved.tar:{name}")));
        for source in ["saved.tar", "oci-archive:saved.tar", "docker-archive:saved.tar", "layout"] {
            sandbox.run(&format!("cpb --from {source} out")).fails(4, &["several images", listed]);
        }
    }
    docker_save(&sandbox, &[(Some("other:v1"), other), (Some("bundle:v1"), bundle.clone())]);
    sandbox.run("cpb --from oci-archive:saved.tar:v1 out").fails(4, &["several images"]);
    sandbox.run("cpb --from oci-archive:saved.tar:@2 out").fails(4, &["no image named @2"]);
    docker_save(&sandbox, &[(Some("bundle:v1"), bundle.clone()), (Some("bundle:v2"), bundle)]);
    assert_contains_example(&sandbox, "saved.tar");
}

#[test]
fn a_tar_may_come_through_a_pipe() {
    let sandbox = Sandbox::with_bundle();
    docker_save(&sandbox, &[(Some("bundle:v1"), Layer::bundle("").tar())]);
    shell(&sandbox, "skopeo inspect --raw docker-archive:/dev/stdin <saved.tar").succeeds();
    for line in [
        "tar -cz image | cpb --from - out",
        "cpb --from - out <saved.tar",
        "cpb --from docker-archive:/dev/stdin out <saved.tar",
        "cat saved.tar | cpb --from /dev/stdin out",
        "cat saved.tar | cpb --from docker-archive:/dev/stdin out",
        "gzip <saved.tar | cpb --from oci-archive:-:bundle:v1 out",
        "cpb --from <(cat saved.tar) out",
    ] {
        shell(&sandbox, line).succeeds();
        assert_example_copied(&sandbox);
    }
    shell(&sandbox, "cat saved.tar | cpb check -").succeeds();
    for (line, code, message) in [
        ("yes | cpb --from - out", 4, "standard input: it is not a tar"),
        ("cpb --from - out </dev/zero", 5, "limit of 67108864 bytes"),
        ("cpb --from - out </dev/null", 4, "standard input: it is cut short"),
        ("TMPDIR=gone cpb --from - out <saved.tar", 1, "set TMPDIR"),
    ] {
        shell(&sandbox, line).fails(code, &[message]);
    }
    assert!(sandbox.list("tmp").is_empty());
}

#[test]
fn an_image_among_many_other_files_is_not_taken_for_them() {
    let sandbox = Sandbox::new();
    docker_save(&sandbox, &[(Some("bundle:v1"), Layer::bundle("").tar())]);
    sandbox.write("manual.pdf", vec![1; 5 << 20]);
    sandbox.tool("tar -rf saved.tar manual.pdf");
    sandbox.run("cpb --from saved.tar out").fails(4, &["beside other files", "oci-archive:"]);
    assert_contains_example(&sandbox, "oci-archive:saved.tar");
}
