#[path = "../../linker/mod.rs"]
mod linker;

fn main() {
    linker::print_settings("../../linker");
}
