//! What a rule is: what it declares, and what it may answer.

use super::context::Context;
use super::finding::{Finding, Stage};
use super::install::{Install, Subscribed};
use super::namespace::Namespace;

/// A rule sees the cluster, and never what another rule has said.
pub struct Rule {
    pub scope: Scope,
    pub precedence: Precedence,
    /// Its outcome is void in a namespace where one of these has accounted for a Subscription.
    pub yields_to: &'static [Precedence],
}

/// What a rule is asked about, with the function that answers. No outcome means "not mine".
pub enum Scope {
    Cluster(for<'s> fn(&'s Context<'s>) -> Vec<Outcome<'s>>),
    Namespace(for<'s> fn(&Namespace<'s>) -> Option<Outcome<'s>>),
    /// For a rule that has an outcome for each plan, or each CSV, of a namespace.
    ObjectsOfNamespace(for<'s> fn(&Namespace<'s>) -> Vec<Outcome<'s>>),
    Subscription(for<'s> fn(&Namespace<'s>, &'s Subscribed<'s>) -> Option<Outcome<'s>>),
}

/// One cause leaves traces at several stages: a failed plan makes a Pending CSV and a resolution
/// error. Of the rules that have an outcome for an install, the first here wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precedence {
    // What the objects themselves show.
    JobRunning,
    JobFailed,
    Catalog,
    Terminating,
    Plan,
    Csv,
    ExtensionDeletion,
    ExtensionPods,
    ClusterCatalog,
    ExtensionError,
    OperatorGroup,
    OtherPackage,
    // What the resolver says, which may be left over from any of those.
    Resolution,
    OtherResolverError,
    // What stops an install that has no fault of its own.
    OlmDown,
    OlmV1Down,
    Neighbour,
    // Every rule after this concludes from what is not there, and from the time that has passed.
    NotSeen,
    LostPlan,
    Unpacked,
    BadBundle,
    NoPlan,
    NoJob,
    Unresolved,
    UnwrittenPlan,
    StalledPlan,
    StalledCsv,
    UpgradeDue,
    StalledExtension,
    // What is amiss with an install that runs.
    UnusableCrd,
    Deprecated,
    NoSubscription,
    ClusterUpgrade,
    ExtensionRemark,
}

impl Precedence {
    pub fn is_of_v1(self) -> bool {
        matches!(
            self,
            Self::ExtensionDeletion
                | Self::ExtensionPods
                | Self::ClusterCatalog
                | Self::ExtensionError
                | Self::OlmV1Down
                | Self::StalledExtension
                | Self::ExtensionRemark
        )
    }
}

pub enum Outcome<'s> {
    Cause(Box<Cause<'s>>),
    /// It is worth saying, and changes the state of no install.
    Remark(Box<Finding>),
    /// It is still on its way, at this stage. That may be another than it seems, as in an upgrade.
    OnItsWay(Install<'s>, Stage),
    /// These share the cause of the first of `others` that is stuck at `up_to` or earlier.
    HeldUp {
        installs: Vec<Install<'s>>,
        others: Vec<Install<'s>>,
        up_to: Stage,
    },
}

/// A finding always lists the Subscriptions that its rule has put into it. `blame` adds those of
/// `may_stop` and `may_hold_up` that no stronger cause explains.
pub struct Cause<'s> {
    pub finding: Finding,
    pub may_stop: Vec<Install<'s>>,
    pub may_hold_up: Vec<Install<'s>>,
    /// Whether it is reported even if it explains none of `may_stop`.
    pub stands_alone: bool,
}

impl<'s> Cause<'s> {
    /// A fault that was seen.
    pub fn fault(finding: Finding) -> Self {
        Self { finding, may_stop: Vec::new(), may_hold_up: Vec::new(), stands_alone: true }
    }

    /// It is of interest only as the reason that one of these installs does not move.
    pub fn explaining(
        installs: impl IntoIterator<Item = impl Into<Install<'s>>>,
        finding: Finding,
    ) -> Self {
        let may_stop = installs.into_iter().map(Into::into).collect();
        Self { may_stop, stands_alone: false, ..Self::fault(finding) }
    }

    pub fn holding_up(self, installs: impl Iterator<Item = &'s Subscribed<'s>>) -> Self {
        Self { may_hold_up: installs.map(Install::from).collect(), ..self }
    }
}

impl<'s> From<Cause<'s>> for Outcome<'s> {
    fn from(cause: Cause<'s>) -> Self {
        Self::Cause(Box::new(cause))
    }
}

pub struct Answer<'s> {
    pub rule: &'static Rule,
    /// `None` for a rule that looks at the whole cluster.
    pub namespace: Option<&'s str>,
    pub outcome: Outcome<'s>,
}

impl Rule {
    pub fn ask<'s>(
        &'static self,
        context: &'s Context,
        namespaces: &[Namespace<'s>],
    ) -> Vec<Answer<'s>> {
        let mut answers = Vec::new();
        let mut add = |namespace: Option<&'s str>, outcomes: Vec<Outcome<'s>>| {
            for outcome in outcomes {
                answers.push(Answer { rule: self, namespace, outcome });
            }
        };
        match self.scope {
            Scope::Cluster(evaluate) => add(None, evaluate(context)),
            Scope::Namespace(evaluate) => {
                for namespace in namespaces {
                    add(Some(namespace.name), evaluate(namespace).into_iter().collect());
                }
            }
            Scope::ObjectsOfNamespace(evaluate) => {
                for namespace in namespaces {
                    add(Some(namespace.name), evaluate(namespace));
                }
            }
            Scope::Subscription(evaluate) => {
                for namespace in namespaces {
                    let installs = namespace.installs.iter();
                    let outcomes = installs.filter_map(|install| evaluate(namespace, install));
                    add(Some(namespace.name), outcomes.collect());
                }
            }
        }
        answers
    }
}
