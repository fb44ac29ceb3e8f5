//! Where one operator's channel takes it.

use super::stable;
use crate::doctor::olm::classic::Classic;
use crate::upgrades::cluster::Case;

pub const CASES: &[Case<Classic>] = &[
    ("behind", |trial| {
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[1, 2, 3, 4]).skips(4, 2, 3)]);
        trial.expects(trial, "behind", &[2, 4], &[]);
        trial.comes_true(trial);
    }),
    ("pruned", |trial| {
        trial.start_with(&[trial]);
        trial.try_out(&[stable(trial, &[3, 4])]);
        trial.expects(trial, "stranded", &[], &["stranded"]);
        trial.says("as after a mirror was pruned");
        trial.comes_true(trial);
    }),
];
