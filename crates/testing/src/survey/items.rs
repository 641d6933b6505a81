//! Which tests and build checks the user's command is for.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use canontra_graph::Sources;
use canontra_reach::{BuildCheck, Plan, Runner, Suite, Test};

use super::Item;
use crate::{Error, Result, invocation};

/// The items that a command is for, by their numbers as roots of the trace.
pub(super) fn of(plan: Plan, sources: &Sources, command: &[String]) -> Result<BTreeMap<usize, Item>> {
    let runner = (!command.is_empty()).then(|| runner_for(command, &plan)).transpose()?;
    let new = |number: usize, subject, is_check, test, files| Item {
        subject,
        is_check,
        test,
        reach: plan.keys[number],
        files,
        group: 0,
        conditions: Err(String::new()),
    };
    let (mut items, count) = (BTreeMap::new(), plan.tests.len());
    let mut suites: BTreeSet<Arc<Suite>> = BTreeSet::new();
    for (number, mut test) in plan.tests.into_iter().enumerate() {
        match runner {
            Some(runner) if runner != test.suite.runner => continue,
            Some(_) => test.suite = Arc::new(Suite { argv: command.to_vec(), ..Suite::clone(&test.suite) }),
            None => {}
        }
        suites.insert(test.suite.clone());
        let files = Vec::from_iter(sources.find(&test.path));
        items.insert(number, new(number, test.path.clone(), false, test, files));
    }
    for (number, BuildCheck { folder, files, command: own }) in (count..).zip(plan.checks) {
        let checker = match own.argv[0].as_str() {
            "go" => Runner::Go,
            "cargo" => Runner::Cargo,
            _ => runner.filter(|runner| is_javascript(*runner)).unwrap_or(Runner::Node),
        };
        if runner.is_some_and(|runner| runner != checker) {
            continue;
        }
        // A check compiles what its neighbours' tests do. Its last argument stands apart, so that Go's go together.
        let tested = suites.iter().find(|suite| suite.runner == checker && suite.cwd == own.cwd);
        let mut argv = own.argv;
        let arguments = vec![argv.split_off(argv.len() - 1)];
        argv.extend(invocation::build_options(checker, tested.map_or(command, |suite| &suite.argv)));
        let variables = tested.map(|suite| suite.variables.clone()).unwrap_or_default();
        let suite = Arc::new(Suite { cwd: own.cwd, runner: checker, argv, is_declared: false, variables });
        let subject =
            format!("build check of {folder} ({})", if is_javascript(checker) { "tsc" } else { &suite.argv[0] });
        items.insert(number, new(number, subject, true, Test { path: folder, suite, arguments, always: false }, files));
    }
    Ok(items)
}

/// The runner that the user's command starts. If the command does not show it, the tree must have just one.
fn runner_for(command: &[String], plan: &Plan) -> Result<Runner> {
    let mut runners: BTreeSet<Runner> = plan.tests.iter().map(|test| test.suite.runner).collect();
    runners.retain(|&runner| is_javascript(runner) || !invocation::is_package_script(command));
    let problem = match (invocation::runner_of(command), runners.first()) {
        (Some((runner, _)), _) if runners.contains(&runner) || !plan.checks.is_empty() && runners.is_empty() => {
            return Ok(runner);
        }
        (None, Some(&runner)) if runners.len() == 1 => return Ok(runner),
        (None, Some(_)) => "this tree has several runners, and nothing shows which is meant by",
        _ => "this tree has no tests for",
    };
    Err(Error::Command(format!("{problem} `{}`; see `runners` in canontra.toml", command.join(" "))))
}

fn is_javascript(runner: Runner) -> bool {
    matches!(runner, Runner::Jest | Runner::Vitest | Runner::Mocha | Runner::Node)
}
