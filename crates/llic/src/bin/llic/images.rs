//! The commands that make, check and show images.

use std::io::Write;
use std::path::Path;

use canontra_receipts::User;
use canontra_terminal::{printable, printable_path};
use lli_compiler::certify;
use lli_image::{Image, Layout, NONE, Program};
use lli_isa::LINE_BYTES;
use lli_verifier::Verified;
use llic::self_hosted::{self, Generation};
use llic::{Error, Result, Source, Tensors, read_image};
use sha2::{Digest, Sha256};

use crate::arguments::{Build, Trusted};
use crate::destination::Destination;

pub fn check(file: &Path, out: &mut impl Write) -> Result<()> {
    let program = Source::read(file)?.compile()?.program;
    let size = if program.plan.entry == NONE { "it has no code".to_owned() } else { sizes(&program) };
    Ok(writeln!(out, "{}: proved; {size}", printable_path(file))?)
}

pub fn build(Build { file, weights, output, self_hosted }: &Build, out: &mut impl Write) -> Result<()> {
    let model = weights.iter().flat_map(|weights| weights.ancestors().take(2));
    let destination = Destination::new(output, model.chain([&**file]))?;
    let (source, user) = (Source::read(file)?, User::load()?);
    let compiled = if *self_hosted {
        let compiler = self_hosted::source();
        Generation::new(&compiler, compiler.compile()?, user.keys.signer())?.compile(&source)?
    } else {
        source.compile()?
    };
    let tensors = weights.as_deref().map(Tensors::open).transpose()?.unwrap_or_default();
    let image = llic::build(&source, compiled, &tensors, user.keys.signer())?;
    // The log comes first, so that no signed image exists without its entry.
    user.log().record(vec![certify::receipt(&image, &file.to_string_lossy())])?;
    destination.write(image.pieces())?;
    describe(output, "built", &image, out)
}

pub fn verify(trusted: &Trusted, out: &mut impl Write) -> Result<()> {
    describe(&trusted.image, "verified", load(trusted)?.image(), out)
}

pub fn load(Trusted { image, trust }: &Trusted) -> Result<Verified> {
    let trusted = if trust.is_empty() { User::load()?.keys.trusted() } else { trust.iter().copied().collect() };
    Ok(lli_verifier::verify(read_image(image)?, trusted)?)
}

pub fn disasm(path: &Path, out: &mut impl Write) -> Result<()> {
    let image = read_image(path)?;
    let (signer, instructions) = (lli_verifier::signer(&image)?, lli_verifier::check(&image)?);
    writeln!(out, "; signed by {signer}\n; {}", sizes(&image.program))?;
    Ok(llic::disasm::listing(&image.program, &instructions)
        .try_for_each(|line| writeln!(out, "{}", printable(&line)))?)
}

pub fn bootstrap(file: Option<&Path>, tables: Option<&Path>, out: &mut impl Write) -> Result<()> {
    let source = file.map_or_else(|| Ok(self_hosted::source()), Source::read)?;
    if let Some(path) = tables {
        Destination::new(path, file)?.write([&*self_hosted::tables().to_safetensors()])?;
    }
    let digest =
        |generation: Generation| generation.image().pieces().fold(Sha256::new(), Sha256::chain_update).finalize();
    let digests = self_hosted::bootstrap(&source, User::load()?.keys.signer())?.map(digest);
    for (number, (digest, builder)) in
        (1..).zip(digests.iter().zip(["the Rust compiler", "generation 1", "generation 2"]))
    {
        writeln!(out, "generation {number}  {}  verified, built by {builder}", hex::encode(digest))?;
    }
    if digests.iter().any(|digest| *digest != digests[0]) {
        out.flush()?;
        return Err(Error::Refused("the generations differ".to_owned()));
    }
    Ok(writeln!(out, "all three are the same bytes")?)
}

fn describe(path: &Path, state: &str, image: &Image, out: &mut impl Write) -> Result<()> {
    writeln!(out, "{}: {state}; {}", printable_path(path), sizes(&image.program))?;
    for (name, bytes) in [("id", certify::id(image)), ("source F4", image.certificate.source), ("signer", image.signer)]
    {
        writeln!(out, "  {name:<9}  {}", hex::encode(bytes))?;
    }
    Ok(())
}

fn sizes(Program { plan, code, .. }: &Program) -> String {
    let [weights, cache, activations] = [plan.weights, plan.cache, plan.activations].map(|it| it as usize * LINE_BYTES);
    let (layout, code) = (Layout::from_number(plan.layout).map_or("unknown", Layout::word), size_of_val(&**code));
    format!("{layout} layout, bytes: {code} code, {weights} weights, {cache} cache, {activations} activations")
}
