//! The findings of `cpb audit`.

codes! {
    /// An executable or a shared library is built for another CPU.
    ///
    /// Running it gives `exec format error`. Build or fetch it for the image's platform, and check
    /// that no `FROM` or `COPY --from` names one platform's image. If nothing runs it, pass
    /// `--allow`.
    Error FOREIGN_BINARY = "foreign-binary";

    /// The base image is for another CPU.
    ///
    /// Its shell and its C library give `exec format error`, and all its files are counted in this
    /// one finding. In the last `FROM`, name a tag or an index that has the platform, and leave out
    /// `--platform=$BUILDPLATFORM`.
    Error WRONG_BASE_IMAGE = "wrong-base-image";

    /// Counts the foreign binaries past the first 50, which are not listed one by one.
    ///
    /// A whole tree was copied from a stage for another CPU. Build it for the image's platform, or
    /// pass its directory to `--allow` if nothing runs it.
    Error MORE_FOREIGN_BINARIES = "more-foreign-binaries";

    /// An image lacks a platform that was asked for, or that its operator claims.
    ///
    /// A node of that platform cannot pull it. Build the image for that platform, and add it to the
    /// index, or remove the claim. A ClusterServiceVersion with no `operatorframework.io/arch.*`
    /// label claims `amd64`.
    Error MISSING_PLATFORM = "missing-platform";

    /// An index entry and its image's config state different platforms.
    ///
    /// A node chooses by the index. Build that image for the platform that the index states, and
    /// make the index again.
    Error PLATFORM_MISMATCH = "platform-mismatch";

    /// The program that the image starts, or one that it runs next, is not in the image.
    ///
    /// The container fails with `no such file or directory`. Copy the program into the image, or
    /// correct `ENTRYPOINT`, `CMD` or the pod's `command`. If a volume supplies it, pass `--allow`.
    Error MISSING_ENTRYPOINT = "missing-entrypoint";

    /// The entry point's ELF loader, or the program on its `#!` line, is absent.
    ///
    /// The container fails with `no such file or directory`, though the entry point is there. Link
    /// it statically, or use a base image that has the interpreter.
    Error MISSING_INTERPRETER = "missing-interpreter";

    /// The container's user may not execute, read or reach a file that the start needs.
    ///
    /// The container fails with `permission denied`. Give the file, and each directory above it,
    /// mode 0755. Some runtimes allow it until a pod drops its capabilities.
    Error ENTRYPOINT_NOT_EXECUTABLE = "entrypoint-not-executable";

    /// The file that the image starts is not a program that Linux can run.
    ///
    /// The container fails with `exec format error`, or crashes at once. The message says what the
    /// file is. Build it for Linux, check its download, or give a script a plain `#!` line.
    Error NOT_A_PROGRAM = "not-a-program";

    /// The user or the group that the image runs as is not in `/etc/passwd` or `/etc/group`.
    ///
    /// The runtime cannot create the container. Use numbers, as in `USER 65532:65532`.
    Error UNKNOWN_USER = "unknown-user";

    /// A shared library is missing, is not on the loader's search path, or cannot be loaded.
    ///
    /// The container fails with `error while loading shared libraries`. Install the library, run
    /// `ldconfig`, or link statically. If the node supplies it, pass its name to `--allow`.
    Error MISSING_LIBRARY = "missing-library";

    /// A library is older than the one that a program was linked with.
    ///
    /// The container fails with `version 'GLIBC_2.34' not found`, or the like. Build on the release
    /// that the base image has, use a newer base image, or link statically.
    Error MISSING_SYMBOL_VERSION = "missing-symbol-version";

    /// A program has file capabilities that its container lacks.
    ///
    /// The container fails with `operation not permitted`. Add them to the container's
    /// `securityContext`, or remove them with `setcap -r`. Where no pod is known, it is a warning.
    Error MISSING_CAPABILITY = "missing-capability";

    /// A source, or an image that a bundle names, could not be read.
    ///
    /// Nothing is known about it, and the others were still examined. The message has the cause,
    /// such as missing credentials or an image that was not mirrored.
    Error NOT_EXAMINED = "not-examined";

    /// A source holds nothing to examine.
    ///
    /// An empty directory or image does not pass, nor does a bundle without images. Check the path,
    /// and the step that should have filled it. For files with no program among them, it is a
    /// warning.
    Error NOTHING_TO_EXAMINE = "nothing-to-examine";

    /// A container sets `runAsNonRoot`, but its user is root or is not numeric.
    ///
    /// The kubelet refuses it with `CreateContainerConfigError`. Give the image a numeric `USER`,
    /// or the container a `runAsUser`. OpenShift assigns a user to a pod that names none, so there
    /// it is a warning: for a bundle with `com.redhat.openshift.versions` among its annotations or
    /// labels.
    Error ROOT_REFUSED = "root-refused";

    /// A program or a library cannot be loaded by a kernel with 64 KiB pages.
    ///
    /// Nearly all ppc64le nodes have such pages. Link it with `-Wl,-z,max-page-size=65536`. It is a
    /// warning on arm64, where only some nodes do.
    Error NEEDS_SMALL_PAGES = "needs-small-pages";

    /// The start needs a CPU with x86-64-v3 or later.
    ///
    /// Older servers, and virtual machines with a default CPU model, stop it at once. Build for
    /// x86-64-v2 on a base image that needs no more, or list the image as `linux/amd64/v3`.
    Warning NEEDS_NEWER_CPU = "needs-newer-cpu";

    /// An npm package has its compiled part for other CPUs alone.
    ///
    /// Loading it fails, unless the package falls back to JavaScript. Run `npm ci` in a stage for
    /// the image's platform, or pass the package's directory to `--allow`.
    Warning FOREIGN_PREBUILD = "foreign-prebuild";

    /// The start could be followed only in part.
    ///
    /// The loader is neither glibc's nor musl's, or a large binary needed space in `TMPDIR` and
    /// found none. What comes after it is unknown, so run the image once on that platform.
    Warning START_NOT_FOLLOWED = "start-not-followed";

    /// An image or a claim was not examined, as cpb does not know its architecture.
    ///
    /// If the name is a mistake, build the image with `--platform linux/ARCH`, or correct the
    /// label.
    Warning UNKNOWN_ARCHITECTURE = "unknown-architecture";

    /// An image for another operating system was not examined.
    ///
    /// No action is needed. `--platform` leaves it out.
    Note NOT_LINUX = "not-linux";

    /// All images of an operator have a platform that no label claims.
    ///
    /// OpenShift's console hides the operator on such clusters. If it works there, label the
    /// ClusterServiceVersion `operatorframework.io/arch.ARCH: supported`.
    Note UNCLAIMED_PLATFORM = "unclaimed-platform";

    /// The start needs a path that `--allow` or a volume mount covers.
    ///
    /// No action is needed. What is supplied there was not examined.
    Note SUPPLIED_PATH = "supplied-path";

    /// The image has foreign ELF files that do no harm.
    ///
    /// Nothing runs them on the node's CPU, so no action is needed. There is one note for each
    /// reason.
    Note EXCUSED_BINARIES = "excused-binaries";
}
