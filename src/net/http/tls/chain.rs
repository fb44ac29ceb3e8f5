//! Looks for a chain from a server's certificate to a trusted one, as Go's `Certificate.Verify` does.

use super::certificate::Certificate;
use super::signature::{Algorithms, is_known};
use super::untrusted::{Problem, Role, Untrusted};
use crate::base::limits::CHAIN_SIGNATURES;
use crate::base::text::listed;

/// 2.5.29.32.0
const ANY_POLICY: &[u8] = b"\x55\x1D\x20\x00";

pub struct Search<'s> {
    pub roots: &'s [Certificate<'s>],
    pub intermediates: &'s [Certificate<'s>],
    /// As a certificate's times are written.
    pub now: &'s str,
    pub algorithms: Algorithms,
}

/// From the server's certificate upwards.
type Chain<'s> = [(Role, &'s Certificate<'s>)];

/// How a search is going.
struct Progress {
    signatures_left: usize,
    /// Why the first authority that did sign was of no use.
    obstacle: Option<Untrusted>,
}

impl<'s> Search<'s> {
    pub fn verify(&self, server: &'s Certificate<'s>, host: &str) -> Result<(), Untrusted> {
        (self.check_alone(server).and_then(|()| check_name(server, host)))
            .map_err(|problem| problem.of(Role::Server))?;
        if self.roots.iter().any(|root| root.der == server.der) {
            return Ok(());
        }
        let mut progress = Progress { signatures_left: CHAIN_SIGNATURES, obstacle: None };
        if self.reaches_root(&[(Role::Server, server)], &mut progress) {
            return Ok(());
        }
        Err(progress.obstacle.unwrap_or(Problem::UnknownAuthority.of(Role::Server)))
    }

    fn reaches_root(&self, chain: &Chain<'s>, progress: &mut Progress) -> bool {
        let Some((_, child)) = chain.last() else { return false };
        let roots = self.roots.iter().map(|root| (Role::Root, root));
        let intermediates = self.intermediates.iter().map(|it| (Role::Intermediate, it));
        for (role, parent) in roots.chain(intermediates) {
            let is_same = |it: &Certificate| {
                (it.subject, &it.key, &it.names) == (parent.subject, &parent.key, &parent.names)
            };
            if parent.subject != child.issuer || chain.iter().any(|(_, it)| is_same(it)) {
                continue;
            }
            let Some(left) = progress.signatures_left.checked_sub(1) else { return false };
            progress.signatures_left = left;
            match self.leads_to_root(chain, (role, parent), progress) {
                Ok(true) => return true,
                Ok(false) => {}
                Err(reason) => _ = progress.obstacle.get_or_insert(reason),
            }
        }
        false
    }

    /// For a `parent` that has the name of the issuer of the last of `below`.
    fn leads_to_root(
        &self,
        below: &Chain<'s>,
        (role, parent): (Role, &'s Certificate<'s>),
        progress: &mut Progress,
    ) -> Result<bool, Untrusted> {
        let Some(&(childs_role, child)) = below.last() else { return Ok(false) };
        let Certificate { signed, signature_algorithm: algorithm, signature, .. } = child;
        parent.key.ensure_usable().map_err(|problem| problem.of(role))?;
        match parent.key.has_signed(signed, algorithm, signature, self.algorithms) {
            Some(true) => {}
            None if !is_known(algorithm) => return Err(Problem::UnknownAlgorithm.of(childs_role)),
            // Another authority of the same name, as after a rotation.
            _ => return Ok(false),
        }
        self.check_authority(parent, role, below.len() - 1).map_err(|problem| problem.of(role))?;

        let chain = [below, &[(role, parent)]].concat();
        if role != Role::Root {
            return Ok(self.reaches_root(&chain, progress));
        }
        // These can take long, so only a chain that is trusted gets this far.
        check_name_constraints(&chain)?;
        check_policies(below).map(|()| true)
    }

    fn check_alone(&self, certificate: &Certificate) -> Result<(), Problem> {
        let Certificate { not_before, not_after, .. } = certificate;
        match certificate {
            _ if certificate.has_unknown_critical_extension => Err(Problem::UnknownExtension),
            _ if self.now < not_before.as_str() => Err(Problem::NotYetValid(not_before.clone())),
            _ if self.now > not_after.as_str() => Err(Problem::Expired(not_after.clone())),
            _ if certificate.may_not_serve => Err(Problem::MayNotServe),
            _ => Ok(()),
        }
    }

    /// Whether it has the right to sign, with so many intermediates between it and the server.
    fn check_authority(
        &self,
        authority: &Certificate,
        role: Role,
        intermediates: usize,
    ) -> Result<(), Problem> {
        let is_old_root = role == Role::Root && authority.is_old_version;
        if !(authority.is_authority || is_old_root) || authority.may_not_sign {
            return Err(Problem::MayNotSign);
        }
        if authority.most_intermediates.is_some_and(|most| intermediates > most) {
            return Err(Problem::ChainTooLong);
        }
        self.check_alone(authority)
    }
}

fn check_name_constraints(chain: &Chain) -> Result<(), Untrusted> {
    for (level, (role, authority)) in chain.iter().enumerate() {
        let mut below = chain[..level].iter().flat_map(|(_, certificate)| &certificate.names);
        if let Some(name) = below.find(|name| !authority.constraints.allow(name)) {
            return Err(Problem::NameNotAllowed(name.to_string()).of(*role));
        }
    }
    Ok(())
}

fn check_name(server: &Certificate, host: &str) -> Result<(), Problem> {
    match &server.names[..] {
        names if names.iter().any(|name| name.is_for(host)) => Ok(()),
        [] => Err(Problem::NoNames(host.to_owned())),
        names => Err(Problem::WrongName { wanted: host.to_owned(), names: listed(names, 8) }),
    }
}

/// For a chain without its root. Unlike Go, it follows no mapping from one policy to another, and
/// refuses such a chain where a policy is required.
fn check_policies(chain: &Chain) -> Result<(), Untrusted> {
    let policies = || chain.iter().map(|(_, certificate)| &certificate.policies);
    let Some(demanding) = (policies().enumerate())
        .position(|(below, it)| it.required_from.is_some_and(|from| from <= below))
    else {
        return Ok(());
    };
    let any_counts = !policies().any(|it| it.inhibits_any);
    let is_common = |id: &&[u8]| {
        (any_counts || *id != ANY_POLICY)
            && policies()
                .all(|it| it.ids.contains(id) || any_counts && it.ids.contains(&ANY_POLICY))
    };
    let is_kept =
        !policies().any(|it| it.are_mapped) && policies().flat_map(|it| &it.ids).any(is_common);
    is_kept.then_some(()).ok_or(Problem::NoCommonPolicy.of(chain[demanding].0))
}
