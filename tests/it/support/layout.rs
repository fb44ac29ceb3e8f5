//! Images in OCI layouts: made by buildah and `ci/images`, and read by skopeo and umoci.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use super::dist::{Arch, ci_images_command};
use super::store::Store;
use super::{Run, write_with_mode};

const TAG: &str = env!("CARGO_PKG_VERSION");

/// Stands in for the real `opm`, and shows what reaches it.
pub const REAL_OPM: &str = "#!/busybox/busybox sh
printf '<%s>' \"$@\" \"$GOMEMLIMIT\" \"pid $$\"
exit 42
";

pub struct Layout(pub PathBuf);

impl Layout {
    /// Builds `Containerfile` in `context` for each of `arches`, as an index in `context/image`.
    pub fn build(context: &Path, arches: &[Arch]) -> Self {
        let store = Store::new();
        let buildah = || {
            let mut command = store.command("buildah");
            command.current_dir(context);
            command
        };
        for arch in arches {
            let platform = format!("--platform=linux/{arch}");
            buildah().args(["build", "--manifest=index", &platform, "."]).run().succeeds();
        }
        let layout = Self(context.join("image"));
        buildah()
            .args(["manifest", "push", "--all", "index", &layout.reference()])
            .run()
            .succeeds();
        layout
    }

    pub fn reference(&self) -> String {
        format!("oci:{}:{TAG}", self.0.display())
    }

    /// Names this as the last argument of a command that pulls it. buildah and podman make an
    /// image's name of the path, which may have no capitals, so it has to be a relative one.
    pub fn pulled_by(&self, command: &mut Command) {
        let name = self.0.file_name().unwrap().display();
        command.current_dir(self.0.parent().unwrap()).arg(format!("oci:{name}:{TAG}"));
    }

    pub fn index(&self) -> String {
        Command::new("skopeo").args(["inspect", "--raw", &self.reference()]).run().succeeds().stdout
    }

    pub fn config(&self, arch: Arch) -> Value {
        let config =
            skopeo(arch).args(["inspect", "--config", &self.reference()]).run().succeeds().stdout;
        serde_json::from_str(&config).unwrap()
    }

    /// Unpacks one platform into a new directory.
    pub fn unpack(&self, arch: Arch) -> TempDir {
        let (one, root) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let image = format!("{}:one", one.path().display());
        skopeo(arch).args(["copy", &self.reference(), &format!("oci:{image}")]).run().succeeds();
        let unpack = ["raw", "unpack", "--rootless", "--image", &image];
        Command::new("umoci").args(unpack).arg(root.path()).run().succeeds();
        root
    }
}

fn skopeo(arch: Arch) -> Command {
    let mut command = Command::new("skopeo");
    command.args(["--override-arch", arch.name]);
    command
}

/// A base in the shape of upstream's opm image. `arrange` may rearrange its files.
pub fn opm_base(context: &Path, arches: &[Arch], arrange: impl FnOnce(&Path)) -> Layout {
    let files = context.join("files");
    fs::create_dir_all(files.join("bin")).unwrap();
    write_with_mode(&files.join("bin/opm"), REAL_OPM, 0o755);
    arrange(&files);
    for &arch in arches {
        // Only the host's platform is run. For the audit of the others, any program of theirs does.
        let shell = if arch == Arch::host() { "/bin/busybox".into() } else { arch.binary() };
        fs::create_dir(context.join(arch.name)).unwrap();
        fs::copy(shell, context.join(arch.name).join("busybox")).unwrap();
    }
    let recipe = "FROM scratch
        ARG TARGETARCH
        COPY files/ /
        COPY $TARGETARCH/ /busybox/
        ENV PATH=/usr/local/bin:/usr/bin:/bin:/busybox SSL_CERT_FILE=/etc/ssl/roots.crt
        USER 1001
        ENTRYPOINT [\"/bin/opm\"]";
    fs::write(context.join("Containerfile"), recipe).unwrap();
    Layout::build(context, arches)
}

/// `ci/images` on the static binaries. Later arguments win.
pub fn ci_images(base: &Layout, output: &Path) -> Command {
    let mut command = ci_images_command();
    command.arg("--output").arg(output);
    base.pulled_by(command.arg("--opm-base"));
    command
}

/// Our two images for each architecture that is built, and the base under the second.
pub struct Shipped {
    pub base: Layout,
    pub util: Layout,
    pub opm: Layout,
}

pub static SHIPPED: LazyLock<Shipped> = LazyLock::new(|| {
    // A static is never dropped, so a temporary directory would pile up; this one is reused.
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("images");
    if directory.exists() {
        fs::remove_dir_all(&directory).unwrap();
    }
    let base = opm_base(&directory, &Arch::built(), |_| {});
    ci_images(&base, &directory).run().succeeds();
    Shipped { base, util: Layout(directory.join("cpb")), opm: Layout(directory.join("cpb-opm")) }
});
