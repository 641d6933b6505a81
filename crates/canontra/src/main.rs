//! The `canontra` command.

fn main() {}
