//! The flags that name what to judge for: a generation of OLM, a release and an unpacker.

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::base::failure::{Exit, Failure};
use crate::check::Cluster;
use crate::cli::console;
use crate::olm::target::{
    Gates, KubeVersion, Olm, OpenShiftVersion, Release, Target, Unpacker, table,
};

#[derive(clap::Args)]
#[group(id = "target")]
pub struct Args {
    /// Check for this generation of OLM [default: classic]
    #[arg(long, value_parser = olm_parser())]
    pub olm: Option<Olm>,
    #[arg(long, value_name = "X.Y")]
    #[arg(help = format!(
        "Check for this Kubernetes release [default: the OpenShift releases that a bundle names, \
         or {}]",
        table::NEWEST
    ))]
    kube_version: Option<KubeVersion>,
    /// Check for this OpenShift release
    #[arg(long, value_name = "X.Y", conflicts_with = "kube_version")]
    openshift_version: Option<OpenShiftVersion>,
    /// Check for these programs in the unpack Job [default: stock]
    #[arg(long, value_parser = unpacker_parser())]
    pub unpacker: Option<Unpacker>,
}

fn olm_parser() -> impl TypedValueParser<Value = Olm> {
    let named = |name: String| if name == "v1" { Olm::V1 } else { Olm::Classic };
    PossibleValuesParser::new(["classic", "v1"]).map(named)
}

fn unpacker_parser() -> impl TypedValueParser<Value = Unpacker> {
    let named = |name: String| if name == "cpb" { Unpacker::Cpb } else { Unpacker::Stock };
    PossibleValuesParser::new(["stock", "cpb"]).map(named)
}

fn ensure_it_exists(olm: Olm, release: Option<Release>) -> Result<(), Failure> {
    match release {
        Some(release @ Release::OpenShift(_))
            if olm == Olm::V1 && release.kube_version() < table::V1_ON_OPENSHIFT =>
        {
            let first = OpenShiftVersion::with(table::V1_ON_OPENSHIFT);
            let fix = format!("check for OpenShift {first} or later, or for classic OLM");
            Err(Failure::new(Exit::Usage, format_args!("{release} has no OLM v1"), fix))
        }
        _ => Ok(()),
    }
}

/// Stock is the stricter of the two, so it passes nothing that would fail.
fn unpacker_of(cluster: &Cluster) -> Unpacker {
    cluster.unpacker().unwrap_or_else(|error| {
        console::warn(format_args!(
            "assuming stock OLM, as the cluster did not show whether it unpacks with cpb \
             (set --unpacker): {error}"
        ));
        Unpacker::Stock
    })
}

fn gates_of(cluster: &Cluster, release: Release, is_needed: bool) -> Option<Gates> {
    let why = match cluster.gates(release) {
        Ok(Some(gates)) => return Some(gates),
        Ok(None) => "it has no Deployment of operator-controller".to_owned(),
        Err(error) => error.to_string(),
    };
    if is_needed {
        console::warn(format_args!(
            "assuming the default feature gates of OLM v1, as the cluster did not show them: {why}"
        ));
    }
    None
}

impl Args {
    pub fn named(&self) -> Result<Target, Failure> {
        let olm = self.olm.unwrap_or(Olm::Classic);
        let openshift = self.openshift_version.map(Release::OpenShift);
        let release = self.kube_version.map(Release::Kubernetes).or(openshift);
        ensure_it_exists(olm, release)?;
        Ok(Target { olm, release, unpacker: self.unpacker.unwrap_or(Unpacker::Stock), gates: None })
    }

    pub fn of(&self, cluster: &Cluster) -> Result<Target, Failure> {
        let (release, has_v1) = (cluster.release()?, cluster.has_olm(Olm::V1)?);
        let olm = match self.olm {
            Some(olm) => olm,
            None if has_v1 && !cluster.has_olm(Olm::Classic)? => Olm::V1,
            None => Olm::Classic,
        };
        ensure_it_exists(olm, Some(release))?;
        let is_v1 = olm == Olm::V1;
        let gates = if is_v1 || has_v1 { gates_of(cluster, release, is_v1) } else { None };
        let unpacker = match self.unpacker {
            None if !is_v1 => unpacker_of(cluster),
            named => named.unwrap_or(Unpacker::Stock),
        };
        Ok(Target { olm, release: Some(release), unpacker, gates })
    }
}
