fn main() -> std::process::ExitCode {
    regopt::link_veripb!();
    regopt::cli::main(regopt::Registry::default())
}
