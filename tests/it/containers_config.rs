//! `registries.conf`, `certs.d` and credential helpers. skopeo is given the same files, and has
//! to come to the same end. Which files count is not asked of it: that changed in containers/image
//! 5.40, and distributions ship older ones.

use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::registries::{pull, serve, with_password, with_pushed};
use crate::sources::assert_example_copied;
use crate::support::authority::{AUTHORITY, Certificate, SERVER};
use crate::support::jail::Jail;
use crate::support::mock::{Mock, Reply};
use crate::support::registry::Registry;
use crate::support::{Outcome, Run, Sandbox, saved_forms, write_with_mode};

const CONTAINERS: &str = "home/.config/containers";

/// Options of bubblewrap with which a binary that is not static runs too.
pub const LIBRARIES: &str = "--ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64";

/// A site behind an air gap, whose registry holds `team/bundle:v1`.
struct Site {
    sandbox: Sandbox,
    registry: Registry,
    /// All but loopback goes here, and no further.
    gap: Mock,
}

impl Site {
    fn new() -> Self {
        let (sandbox, registry) = with_pushed("team/bundle:v1");
        Self { sandbox, registry, gap: Mock::start(vec![Reply::new(403, "", "")]) }
    }

    /// `HERE` stands for the registry's host and port.
    fn filled(&self, text: &str) -> String {
        text.replace("HERE", &self.registry.address.to_string())
    }

    fn configure(&self, text: &str) {
        self.sandbox.write(&format!("{CONTAINERS}/registries.conf"), self.filled(text));
    }

    fn environment<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let path = format!("{}:{}", self.sandbox.path("bin").display(), env::var("PATH").unwrap());
        command.env("PATH", path).env("HOME", self.sandbox.path("home"));
        command.env("XDG_RUNTIME_DIR", self.sandbox.mkdir("run"));
        command.env("HTTPS_PROXY", self.gap.url()).env("HTTP_PROXY", self.gap.url())
    }

    fn skopeo(&self, image: &str) -> Outcome {
        let mut skopeo = Command::new("skopeo");
        skopeo.args(["inspect", "--raw", &format!("docker://{}", self.filled(image))]).env_clear();
        self.environment(&mut skopeo).run()
    }

    fn cpb(&self, image: &str) -> Outcome {
        self.environment(&mut pull(&self.sandbox, &self.filled(image))).run()
    }

    #[track_caller]
    fn reaches(&self, image: &str) {
        self.skopeo(image).succeeds();
        self.cpb(image).succeeds();
        assert_example_copied(&self.sandbox);
    }

    #[track_caller]
    fn cannot_reach(&self, image: &str, message: &[&str]) -> Outcome {
        assert_ne!(self.skopeo(image).code, Some(0), "skopeo reaches it");
        self.cpb(image).fails(6, message)
    }

    /// A credential helper that notes what it is asked.
    fn add_helper(&self, name: &str, script: &str) {
        let asked = self.sandbox.path("asked");
        let script = format!("#!/bin/sh\necho \"$1 $(cat)\" >>'{}'\n{script}\n", asked.display());
        let file = self.sandbox.mkdir("bin").join(format!("docker-credential-{name}"));
        write_with_mode(&file, script, 0o755);
    }

    fn with_password() -> Self {
        let site = Self::new();
        let site = Self { registry: with_password(&site.sandbox, json!({})), ..site };
        site.configure(INSECURE);
        site.add_helper("good", r#"echo '{"Username": "reader", "Secret": "s3cret:p@ss"}'"#);
        site.add_helper("none", "echo credentials not found in native keychain; exit 1");
        site
    }

    fn save_auth(&self, content: Value) {
        self.sandbox.write("home/.docker/config.json", self.filled(&content.to_string()));
    }
}

const INSECURE: &str = "[[registry]]\nlocation = 'HERE'\ninsecure = true\n";

fn mirror(location: &str, more: &str) -> String {
    format!("[[registry.mirror]]\nlocation = '{location}'\ninsecure = true\n{more}\n")
}

#[test]
fn the_longest_prefix_is_rewritten() {
    let site = Site::new();
    let rule = |prefix, location| {
        format!("[[registry]]\nprefix = '{prefix}'\nlocation = '{location}'\ninsecure = true\n")
    };
    site.configure(
        &[
            rule("far.cpb.test", "HERE/wrong"),
            rule("far.cpb.test/ops", "HERE/team/"),
            rule("far.cpb.test/ops", "HERE/second"),
            rule("far.cpb.test/whole/name", "HERE/team/bundle"),
            rule("*.wild.cpb.test", "HERE"),
            rule("docker.io/library", "HERE/team"),
        ]
        .concat(),
    );
    for image in [
        "far.cpb.test/ops/bundle:v1",
        "far.cpb.test/whole/name:v1",
        "a.b.wild.cpb.test/team/bundle:v1",
        "bundle:v1",
    ] {
        site.reaches(image);
    }
    assert_eq!(site.gap.methods(), "");
    site.cannot_reach("far.cpb.test/opsy/bundle:v1", &["tried at", "/wrong/opsy/bundle: ", "404"]);
    site.cannot_reach("wild.cpb.test/team/bundle:v1", &["the proxy", "403"]);
}

#[test]
fn mirrors_are_asked_in_turn_for_what_they_serve() {
    let site = Site::new();
    let manifest = site
        .sandbox
        .tool(&site.filled("skopeo inspect --raw --tls-verify=false docker://HERE/team/bundle:v1"));
    let digest = crate::support::handmade::digest(manifest.stdout.as_bytes());
    let (by_tag, by_digest) = ("far.cpb.test/bundle:v1", &format!("far.cpb.test/bundle@{digest}"));
    let far = "[[registry]]\nlocation = 'far.cpb.test'\n";

    site.configure(&[far, &mirror("HERE/empty", ""), &mirror("HERE/team", "")].concat());
    site.reaches(by_tag);
    assert_eq!(site.gap.methods(), "");
    let message =
        ["/empty/gone: ", "; then at far.cpb.test/gone: ", "check the repository and the tag"];
    site.cannot_reach("far.cpb.test/gone:v1", &message);

    for (of_registry, of_mirror, served, left_out) in [
        ("mirror-by-digest-only = true\n", "", by_digest.as_str(), by_tag),
        ("", "pull-from-mirror = 'digest-only'", by_digest, by_tag),
        ("", "pull-from-mirror = 'tag-only'", by_tag, by_digest),
    ] {
        site.configure(&[far, of_registry, &mirror("HERE/team", of_mirror)].concat());
        site.reaches(served);
        site.cannot_reach(left_out, &["the proxy"]);
    }
}

#[test]
fn a_blocked_registry_is_never_asked_but_its_mirrors_are() {
    let site = Site::new();
    let blocked = "[[registry]]\nlocation = 'far.cpb.test'\nblocked = true\n";
    site.configure(blocked);
    site.cannot_reach("far.cpb.test/bundle:v1", &["far.cpb.test is blocked in", "registries.conf"]);
    site.configure("[[Registry]]\nLocation = 'far.cpb.test'\nBlocked = true\n");
    site.cannot_reach("far.cpb.test/bundle:v1", &["far.cpb.test is blocked in"]);
    site.configure(&[blocked, &mirror("HERE/team", "")].concat());
    site.reaches("far.cpb.test/bundle:v1");
    site.cannot_reach("far.cpb.test/gone:v1", &["404", "is blocked"]);
    site.configure("[[registry]]\nprefix = '*.cpb.test'\nblocked = true\n");
    site.cannot_reach("far.cpb.test:5000/bundle:v1", &["*.cpb.test is blocked"]);
    assert_eq!(site.gap.methods(), "");
}

#[test]
fn files_add_up_and_read_the_same_however_they_were_saved() {
    let site = Site::new();
    let image = "HERE/team/bundle:v1";
    let drop_in = |name: &str, text: &str| {
        site.sandbox.write(&format!("{CONTAINERS}/registries.conf.d/{name}"), site.filled(text))
    };
    site.configure(
        "unqualified-search-registries = ['far.cpb.test']\n[aliases]\na = 'far.cpb.test/a'\n",
    );
    site.cannot_reach(image, &["does not speak TLS"]);
    drop_in("10.conf", &format!("{INSECURE}blocked = true"));
    site.cannot_reach(image, &["is blocked in", "10.conf"]);
    drop_in("20.conf", INSECURE);
    drop_in("30.conf.bak", "[");
    site.reaches(image);

    let named = || {
        let mut pull = pull(&site.sandbox, &site.filled(image));
        pull.env("CONTAINERS_REGISTRIES_CONF", "named.conf").run()
    };
    named().fails(6, &["cannot read named.conf"]);
    let version_1 = "# Généré\n[registries.insecure]\nregistries = ['HERE']\n";
    for text in [INSECURE, version_1] {
        for (_, saved) in
            saved_forms(&site.filled(text)).iter().filter(|(form, _)| *form != "comment")
        {
            site.sandbox.write("named.conf", saved);
            named().succeeds();
        }
    }
}

/// Pulls as the user with this id, in a root whose settings are those of the sandbox's `root/`.
fn pull_as(sandbox: &Sandbox, uid: u32, options: &str, image: &str) -> Outcome {
    let mut jail = Jail::new(sandbox).with(LIBRARIES).binary_at("/cpb").volume("out", "/out");
    for top in ["/home", "/etc", "/usr/share"] {
        jail = jail.read_only(sandbox.mkdir(&format!("root{top}")), top);
    }
    let jail = jail.with(&format!("--uid {uid} --dev /dev {options}")).env("HOME", "/home");
    jail.run(&format!("/cpb --from {image} /out/bundle"))
}

/// The file whose rule applies. Each of them blocks the registry, and the error names it.
#[track_caller]
fn assert_decided_by(sandbox: &Sandbox, uid: u32, options: &str, file: &str) {
    pull_as(sandbox, uid, &format!("--unshare-net {options}"), "far.cpb.test/bundle:v1")
        .fails(6, &[&format!("is blocked in {file}")]);
}

const BLOCKED: &str = "[[registry]]\nlocation = 'far.cpb.test'\nblocked = true\n";

#[test]
fn the_systems_mirror_serves_beside_a_users_own_file() {
    let site = Site::new();
    site.sandbox.write("root/home/.config/containers/registries.conf", "# Mine.\n");
    site.sandbox.write(
        "root/etc/containers/registries.conf.d/mirror.conf",
        site.filled(&[BLOCKED, &mirror("HERE/team", "")].concat()),
    );
    pull_as(&site.sandbox, 1001, "", "far.cpb.test/bundle:v1").succeeds();
    assert_eq!(site.sandbox.list("out/bundle/manifests").len(), 3);
}

#[test]
fn a_file_masks_files_of_the_same_name_further_down_the_order() {
    let for_root = [
        "/home/.config/containers/registries.conf.d/a.conf",
        "/etc/containers/registries.rootful.conf.d/a.conf",
        "/etc/containers/registries.conf.d/a.conf",
        "/usr/share/containers/registries.rootful.conf.d/a.conf",
        "/usr/share/containers/registries.conf.d/a.conf",
    ];
    let for_user = [
        "/home/.config/containers/registries.conf.d/a.conf",
        "/etc/containers/registries.rootless.conf.d/1001/a.conf",
        "/etc/containers/registries.rootless.conf.d/a.conf",
        "/etc/containers/registries.conf.d/a.conf",
        "/usr/share/containers/registries.rootless.conf.d/1001/a.conf",
        "/usr/share/containers/registries.rootless.conf.d/a.conf",
        "/usr/share/containers/registries.conf.d/a.conf",
    ];
    let main_files = [
        "/home/.config/containers/registries.conf",
        "/etc/containers/registries.conf",
        "/usr/share/containers/registries.conf",
    ];
    for (uid, options, drop_ins) in [
        (0, "", &for_root[..]),
        (1001, "", &for_user),
        (0, "--setenv _CONTAINERS_ROOTLESS_UID 1001", &for_user),
    ] {
        let sandbox = Sandbox::new();
        for file in for_root.iter().chain(&for_user).chain(&main_files) {
            sandbox.write(&format!("root{file}"), BLOCKED);
        }
        for file in drop_ins.iter().chain(&main_files) {
            assert_decided_by(&sandbox, uid, options, file);
            sandbox.remove(&format!("root{file}"));
        }
    }
}

#[test]
fn drop_ins_apply_by_name_and_the_variables_replace_or_follow_them() {
    let sandbox = Sandbox::new();
    let early = "/home/.config/containers/registries.conf.d/10.conf";
    let late = "/usr/share/containers/registries.conf.d/20.conf";
    for file in [early, late, "/etc/named.conf", "/etc/last.conf"] {
        sandbox.write(&format!("root{file}"), BLOCKED);
    }
    assert_decided_by(&sandbox, 1001, "", late);
    let named = "--setenv CONTAINERS_REGISTRIES_CONF /etc/named.conf";
    let last = "--setenv CONTAINERS_REGISTRIES_CONF_OVERRIDE /etc/last.conf";
    assert_decided_by(&sandbox, 1001, named, "/etc/named.conf");
    assert_decided_by(&sandbox, 1001, last, "/etc/last.conf");
    assert_decided_by(&sandbox, 1001, &format!("{named} {last}"), "/etc/last.conf");

    for nothing in ["/dev/null", "/gone"] {
        sandbox.link("root/etc/containers/registries.conf.d/20.conf", nothing);
        assert_decided_by(&sandbox, 1001, "", early);
        sandbox.remove("root/etc/containers/registries.conf.d/20.conf");
    }

    // What cannot be read may hold a ban. A home that is somebody else's holds nothing of ours.
    sandbox.chmod("root/home/.config", 0);
    assert_decided_by(&sandbox, 1001, "", late);
    sandbox.chmod("root/home/.config", 0o755);
    sandbox.chmod("root/etc/containers/registries.conf.d", 0);
    let refused = pull_as(&sandbox, 1001, "--unshare-net", "far.cpb.test/bundle:v1");
    sandbox.chmod("root/etc/containers/registries.conf.d", 0o755);
    refused.fails(6, &["cannot read /etc/containers/registries.conf.d: Permission denied"]);
}

#[test]
fn the_first_certs_d_that_has_the_host_applies() {
    let for_root = [
        "/home/.config/containers/certs.d",
        "/etc/containers/certs.rootful.d",
        "/etc/containers/certs.d",
        "/usr/share/containers/certs.rootful.d",
        "/etc/docker/certs.d",
    ];
    let for_user = [
        "/etc/containers/certs.rootless.d/1001",
        "/etc/containers/certs.rootless.d",
        "/usr/share/containers/certs.rootless.d",
        "/usr/share/containers/certs.d",
    ];
    for (uid, tops, others) in [(0, &for_root[..], for_user[1]), (1001, &for_user, for_root[1])] {
        let sandbox = Sandbox::new();
        // A key without its certificate is refused by name.
        for top in tops.iter().chain([&others]) {
            sandbox.write(&format!("root{top}/far.cpb.test/lone.key"), "");
        }
        for top in tops {
            pull_as(&sandbox, uid, "--unshare-net", "far.cpb.test/bundle:v1")
                .fails(6, &[&format!("{top}/far.cpb.test/lone.key: ")]);
            sandbox.remove(&format!("root{top}/far.cpb.test"));
        }
    }
}

#[test]
fn a_configuration_that_skopeo_refuses_is_refused() {
    let site = Site::new();
    for (rule, message) in [
        ("location = 'a.cpb.test'\ninsecure = yes", "line 6: "),
        ("location = 'a.cpb.test'\nblocked = 'true'", "line 6: "),
        ("location = 'https://a.cpb.test'", "has a scheme"),
        ("location = 'a.cpb.test'\n[registry.mirror]", "a table in double brackets"),
        (
            "location = 'a.cpb.test'\nmirror = [{location = 'b.cpb.test', pull-from-mirror = 'x'}]",
            "tag-only",
        ),
        ("prefix = 'a.cpb.test'", "has no location"),
        ("prefix = '*.cpb.test/a'", "a wildcard with a port or a path"),
        (
            "prefix = 'HERE/team'\nlocation = 'nodot'",
            "nodot/bundle:v1, which is not a fully qualified",
        ),
    ] {
        site.configure(&format!("{INSECURE}[[registry]]\n{rule}\n"));
        site.cannot_reach("HERE/team/bundle:v1", &["registries.conf: ", message]);
    }
    assert_eq!(site.gap.methods(), "");
}

#[test]
fn certs_d_has_the_authority_and_the_client_certificate_of_one_host() {
    let site = Site::new();
    let sandbox = &site.sandbox;
    Certificate::new(AUTHORITY).issue(sandbox, "ca", "ca");
    Certificate::new(SERVER).issue(sandbox, "server", "ca");
    Certificate::new("extendedKeyUsage=clientAuth").issue(sandbox, "client", "ca");
    let mut tls =
        json!({"certificate": sandbox.path("server.crt"), "key": sandbox.path("server.key")});
    let site = Site { registry: serve(sandbox, json!({"http": {"tls": tls}})), ..site };
    let image = "HERE/team/bundle:v1";
    let install = |site: &Site, from: &str, to: &str| {
        let content = fs::read(site.sandbox.path(from)).unwrap();
        site.sandbox.write(&site.filled(&format!("{CONTAINERS}/certs.d/{to}")), content);
    };

    site.configure(INSECURE);
    site.reaches(image);
    site.configure("");
    install(&site, "ca.crt", "127.0.0.1/ca.crt");
    install(&site, "ca.crt", "HERE/ca.pem");
    site.cannot_reach(image, &["unknown authority", "certs.d"]);
    install(&site, "ca.crt", "HERE/ca.crt");
    site.reaches(image);

    tls["clientcas"] = json!([site.sandbox.path("ca.crt")]);
    let site = Site { registry: serve(&site.sandbox, json!({"http": {"tls": tls}})), ..site };
    install(&site, "ca.crt", "HERE/ca.crt");
    site.cannot_reach(image, &["wants a client certificate", "client.cert"]);
    install(&site, "client.crt", "HERE/client.cert");
    site.cannot_reach(image, &["client.cert: ", "come as a pair"]);
    install(&site, "client.key", "HERE/client.key");
    site.reaches(image);
}

#[test]
fn a_credential_helper_is_asked_as_skopeo_asks_it() {
    let site = Site::with_password();
    let image = "HERE/team/bundle:v1";
    let wrong = json!({"HERE": {"auth": "bm86bm8="}});
    site.save_auth(json!({"credHelpers": {"HERE": "good"}, "auths": wrong}));
    site.reaches(image);
    assert_eq!(site.sandbox.read("asked"), site.filled("get HERE\nget HERE\n"));

    site.save_auth(json!({"credHelpers": {"far.cpb.test": "good", "HERE": "none"}}));
    site.cannot_reach(image, &["no credentials for it were found"]);
    site.configure(&format!(
        "credential-helpers = ['containers-auth.json', 'none', 'good']\n{INSECURE}"
    ));
    site.reaches(image);

    // A mirror gets its own credentials, and not those of the registry that it stands in for.
    site.configure(
        &["[[registry]]\nlocation = 'far.cpb.test'\n", &mirror("HERE/team", "")].concat(),
    );
    site.cannot_reach("far.cpb.test/bundle:v1", &["401"]);
    site.save_auth(json!({"credHelpers": {"HERE": "good"}}));
    site.reaches("far.cpb.test/bundle:v1");

    // Docker's store for all registries, which skopeo does not ask.
    site.save_auth(json!({"credsStore": "good", "auths": {"HERE": {}}}));
    site.cpb("far.cpb.test/bundle:v1").succeeds();
}

#[test]
fn a_helper_that_fails_is_named_and_never_quoted() {
    let site = Site::with_password();
    site.add_helper("wrong", r#"echo '{"Username": "reader", "Secret": "hunter2"}'"#);
    site.add_helper("broken", "echo hunter2; exit 3");
    site.add_helper("garbled", "echo hunter2");
    for (name, message) in [
        ("wrong", "those of docker-credential-wrong"),
        ("broken", "docker-credential-broken failed with exit status: 3"),
        ("garbled", "printed something other than credentials"),
        ("absent", "docker-credential-absent cannot be run"),
        ("a/../good", "has to be in PATH"),
    ] {
        site.save_auth(json!({"credHelpers": {"HERE": name}}));
        assert!(!site.cannot_reach("HERE/team/bundle:v1", &[message]).stderr.contains("hunter2"));
    }
    site.add_helper("endless", "exec yes");
    site.save_auth(json!({"credsStore": "endless"}));
    site.cpb("HERE/team/bundle:v1").fails(6, &["more than the limit of 1048576 bytes"]);
}

#[test]
fn no_helper_is_started_for_an_open_registry_or_by_the_job() {
    let site = Site::with_password();
    site.save_auth(json!({"credsStore": "good"}));
    let step = site.filled("opm alpha bundle extract -c name -m HERE/team/bundle:v1");
    site.environment(&mut site.sandbox.command(&step)).run().fails(4, &["no such directory"]);
    let site = Site { registry: serve(&site.sandbox, json!({})), ..site };
    site.configure(INSECURE);
    site.cpb("HERE/team/bundle:v1").succeeds();
    assert!(!site.sandbox.path("asked").exists());
}
