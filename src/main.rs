fn main() {
    println!(
        "cpb {} ({}, {})",
        env!("CARGO_PKG_VERSION"),
        env!("CPB_REVISION"),
        env!("CPB_TARGET")
    );
}
