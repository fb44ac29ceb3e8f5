//! The only `unsafe` code: signal handling, for which no safe wrapper exists without a thread.
#![allow(unsafe_code)]

use nix::libc;
use nix::sys::signal::{SigHandler, Signal, signal};

/// Makes SIGTERM and SIGINT end the process even as PID 1, where the kernel drops signals that
/// have no handler.
pub fn exit_on_termination_signals() {
    extern "C" fn exit_now(signal: libc::c_int) {
        // SAFETY: `_exit` is async-signal-safe and touches no state of this process.
        unsafe { libc::_exit(128 + signal) }
    }

    // Any other process already dies of these, and its parent expects to see the signal.
    if std::process::id() != 1 {
        return;
    }
    for termination in [Signal::SIGTERM, Signal::SIGINT] {
        // SAFETY: the handler calls only `_exit`, and the previous handler is never invoked.
        // Without a handler the work is still right, so a refusal is not an error.
        let _ = unsafe { signal(termination, SigHandler::Handler(exit_now)) };
    }
}
