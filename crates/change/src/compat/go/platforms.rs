//! Which ports build a file, by its name and its constraints. The toolchain is a new one with cgo, and no tag is set.

use canontra_graph::split;
use canontra_ir::Node;
use canontra_lang_go::kinds::*;

use crate::compat::Check;
use crate::compat::side::Definition;
use crate::kinds;

/// A set of ports, by their places in `PORTS`.
type Ports = u64;

/// The first-class ports come first.
const PORTS: &str = "linux/amd64 darwin/arm64 windows/amd64 linux/arm64 darwin/amd64 linux/386 linux/arm windows/386 \
    aix/ppc64 android/386 android/amd64 android/arm android/arm64 dragonfly/amd64 freebsd/386 freebsd/amd64 \
    freebsd/arm freebsd/arm64 freebsd/riscv64 illumos/amd64 ios/amd64 ios/arm64 js/wasm linux/loong64 linux/mips \
    linux/mips64 linux/mips64le linux/mipsle linux/ppc64 linux/ppc64le linux/riscv64 linux/s390x netbsd/386 \
    netbsd/amd64 netbsd/arm netbsd/arm64 openbsd/386 openbsd/amd64 openbsd/arm openbsd/arm64 openbsd/ppc64 \
    openbsd/riscv64 plan9/386 plan9/amd64 plan9/arm solaris/amd64 wasip1/wasm windows/arm64 zos/s390x";
const FIRST_CLASS: Ports = 0xff;
const ALL: Ports = (1 << 49) - 1;

/// Pairs each old declaration of a name with the new ones that its ports build, and reports a port that has none.
///
/// A file that leaves out one more of the rarer ports seldom compiled there, so that is reported only if it leaves
/// a declaration with no heir.
pub fn pairs<'t, 's, T>(
    check: &mut Check,
    olds: &'t [T],
    news: &'t [T],
    node: impl Fn(&T) -> Definition<'s>,
) -> Vec<(&'t T, &'t T)> {
    let news: Vec<(&T, Ports)> = news.iter().map(|new| (new, ports(node(new)))).collect();
    let mut pairs = Vec::new();
    for old in olds {
        let own = ports(node(old));
        let built = |test: &dyn Fn(Ports) -> bool| Vec::from_iter(news.iter().filter(|(_, ports)| test(*ports)));
        let heirs = match own {
            // What only a tag builds goes by its file, else by the other such files, and else by the first port.
            0 => {
                let in_same_file = news.iter().filter(|(new, _)| node(new).path() == node(old).path()).collect();
                let choices = [in_same_file, built(&|ports| ports == 0), built(&|ports| ports & 1 != 0)];
                choices.into_iter().find(|heirs| !heirs.is_empty()).unwrap_or_default()
            }
            _ => built(&|ports| ports & own != 0),
        };
        let lost = heirs.iter().fold(own, |lost, (_, ports)| lost & !ports);
        if (lost & FIRST_CLASS != 0 || heirs.is_empty())
            && let Some(port) = PORTS.split(' ').nth(lost.trailing_zeros() as usize)
        {
            let kind = if check.symbol.contains('.') { &kinds::MEMBER_REMOVED } else { &kinds::EXPORT_REMOVED };
            check.report(kind, &node(old), format!("is no longer built for `{port}`"));
        }
        pairs.extend(heirs.into_iter().map(|&(new, _)| (old, new)));
    }
    pairs
}

/// A field or an interface's method is wherever its type is.
fn ports(declaration: Definition) -> Ports {
    if declaration.tree().parent(declaration.node) != Node::ROOT {
        return ALL;
    }
    let header = declaration.at(Node::ROOT).children().take_while(|part| part.kind() != PACKAGE);
    let constraints = header.filter(|part| part.kind() == BUILD_CONSTRAINT && part.bits() == 0);
    constraints.fold(by_name(split(declaration.path()).1), |ports, it| ports & evaluate(&mut it.text()))
}

/// A file's name may end with `_system`, `_architecture` or both.
fn by_name(name: &str) -> Ports {
    let is_system = |word: &str| PORTS.split([' ', '/']).step_by(2).any(|system| system == word);
    let is_architecture = |word: &str| PORTS.split([' ', '/']).skip(1).step_by(2).any(|it| it == word);
    let words: Vec<&str> = name.split('.').next().unwrap_or(name).split('_').skip(1).collect();
    match words[..] {
        [.., system, last] if is_system(system) && is_architecture(last) => tagged(system) & tagged(last),
        [.., last] if is_system(last) || is_architecture(last) => tagged(last),
        _ => ALL,
    }
}

/// Reads an expression in the front end's one spelling, which has parentheses wherever the operator changes.
fn evaluate(rest: &mut &str) -> Ports {
    let mut ports = operand(rest);
    while let Some((operator @ ("&&" | "||"), tail)) = rest.split_at_checked(2) {
        *rest = tail;
        ports = if operator == "&&" { ports & operand(rest) } else { ports | operand(rest) };
    }
    ports
}

fn operand(rest: &mut &str) -> Ports {
    let start = rest.trim_start_matches('!');
    let negation = if (rest.len() - start.len()) % 2 == 1 { ALL } else { 0 };
    // The front end keeps the text of a line that is too long to read.
    let Some(mut inner) = start.strip_prefix('(').filter(|inner| inner.len() < 10_000) else {
        let (tag, tail) = start.split_at(start.find(['&', '|', ')']).unwrap_or(start.len()));
        *rest = tail;
        return tagged(tag) ^ negation;
    };
    let ports = evaluate(&mut inner);
    *rest = inner.strip_prefix(')').unwrap_or(inner);
    ports ^ negation
}

fn tagged(tag: &str) -> Ports {
    let has_tag = |(system, architecture): (&str, &str)| match (tag, system) {
        ("unix", _) => !matches!(system, "js" | "plan9" | "wasip1" | "windows" | "zos"),
        ("cgo" | "gc", _) | ("linux", "android") | ("darwin", "ios") | ("solaris", "illumos") => true,
        _ => tag == system || tag == architecture || tag.starts_with("go1."),
    };
    PORTS.rsplit(' ').fold(0, |ports, port| ports << 1 | Ports::from(port.split_once('/').is_some_and(has_tag)))
}

#[test]
fn every_port_has_a_bit() {
    assert_eq!(tagged("gc"), ALL);
}
