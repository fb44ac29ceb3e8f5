//! The Go tools' Job on the same node.

use std::env;
use std::path::PathBuf;

use super::images::{self, Bundle};
use super::{Way, jobs};

#[test]
#[ignore = "needs ci/node and CPB_PEER"]
fn the_go_tools_store_what_ours_do() {
    let peer = PathBuf::from(env::var_os("CPB_PEER").expect("CPB_PEER names the Go tools' folder"));
    let go = Way::Go.in_job();
    images::push_programs(go.util, &[("cp", &peer.join("cp")), ("cpb", &peer.join("cpb"))], &[]);
    images::push_programs(go.opm, &[("opm", &peer.join("opm"))], &[]);

    let [theirs, ours] = [Way::Go, Way::Policy]
        .map(|way| jobs::start(way, &[Bundle::Good]).assert_unpacks(Bundle::Good));
    assert_eq!(ours["metadata"]["annotations"], theirs["metadata"]["annotations"]);
}
