fn main() -> std::process::ExitCode {
    cpb::run()
}
