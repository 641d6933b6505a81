//! Resolves imports and names across the files of a tree.
//!
//! [`Links`] are what one file defines, imports and mentions. They depend only on its content, so they
//! can be cached. A [`Graph`] joins the links of all files, by the rules of each ecosystem. Nothing here
//! touches a disk: a work tree and a revision look alike.

mod ecosystems;
mod edits;
mod externals;
mod graph;
pub mod layout;
pub mod links;
mod manifests;
mod on_demand;
mod resolve;
mod sources;
mod surface;
mod tiers;

pub use ecosystems::python::{is_standard as is_python_standard, keeps_search_paths as keeps_python_search_paths};
pub use ecosystems::{BuildTarget, TargetKind};
pub use ecosystems::{go_module_path, type_detail};
pub use edits::Edits;
pub use graph::{Graph, Node, Reach, Resolution, Use};
pub use links::{Extractor, Links};
pub use manifests::manifest_fault;
pub use sources::{FileId, Reader, Source, Sources, ancestors, join, split};
pub use surface::{Clients, Export, Terms, Touched};
pub use tiers::GraphTiers;
