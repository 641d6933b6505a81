//! The conditions that each suite would run under.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use canontra_engine::Digest;
use canontra_graph::{FileId, Sources};
use canontra_reach::Suite;
use canontra_repo::Snapshot;

use super::{Group, Known};
use crate::conditions::{Conditions, Kind, portable};
use crate::contents::Contents;
use crate::disk::is_executable;
use crate::launcher::Launcher;
use crate::outputs::Outputs;
use crate::runners::{self, Probe};
use crate::variables::{self, Variables};

/// What the conditions of every suite are read from.
pub(super) struct Scene<'a> {
    pub root: &'a Path,
    pub snapshot: &'a Snapshot,
    pub sources: &'a Sources<'a>,
    pub places: &'a [PathBuf],
    pub contents: &'a Contents,
    pub outputs: &'a Outputs,
    /// The reach key of what the outputs may import.
    pub imported: Option<Digest>,
}

impl Scene<'_> {
    /// A suite's group, and its conditions without and with the build output.
    pub fn study(
        &self,
        suite: &Suite,
        files: BTreeSet<FileId>,
    ) -> (Group, std::result::Result<[Arc<Known>; 2], String>) {
        let named = files.iter().flat_map(|&file| variables::named_in(self.sources, file)).collect();
        let declared = [&self.snapshot.settings.variables[..], &suite.variables].concat();
        let launcher =
            Launcher::new(self.root, suite, Variables::choose(std::env::vars_os(), suite.runner, &named, &declared));

        let places = files.iter().filter_map(|&file| self.places[file as usize].parent()).chain([&*launcher.folder]);
        let folders = BTreeSet::from_iter(places).into_iter().flat_map(Path::ancestors).map(Path::to_owned).collect();
        let conditions = self.plain_conditions(&launcher, &files);
        let mut probe = Probe { launcher: &launcher, contents: self.contents, folders, conditions, interpreter: None };
        let both = runners::probe(&mut probe).and_then(|()| {
            let mut with_outputs = probe.conditions.clone();
            for (path, place) in self.outputs.places.iter().filter(|_| !self.outputs.users.is_disjoint(&files)) {
                with_outputs.add(Kind::Output, path, self.contents.digest(place)?.0);
            }
            if let Some(key) = self.imported {
                with_outputs.add(Kind::Imported, "", key.0);
            }
            Ok([probe.conditions, with_outputs].map(|parts| Arc::new(Known { digest: parts.digest(), parts })))
        });
        let interpreter = probe.interpreter;
        (Group { launcher, files, interpreter }, both.map_err(|error| error.to_string()))
    }

    /// Those that no program need be asked for.
    fn plain_conditions(&self, launcher: &Launcher, files: &BTreeSet<FileId>) -> Conditions {
        let mut conditions = Conditions::default();
        conditions.add(Kind::Platform, "", [std::env::consts::OS, std::env::consts::ARCH].join(" "));
        for word in &launcher.argv {
            conditions.add(Kind::Command, "", portable(word.as_bytes(), self.root));
        }
        for (name, value) in &launcher.variables.hashed {
            conditions.add(Kind::Variable, name, portable(value.as_encoded_bytes(), self.root));
        }
        for &file in files {
            if self.places[file as usize].metadata().is_ok_and(|metadata| is_executable(&metadata)) {
                conditions.add(Kind::Executable, self.sources.path(file), "");
            }
        }
        conditions
    }
}
