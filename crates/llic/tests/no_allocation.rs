//! A run allocates nothing. This is a program of its own, so that no other test's allocations are counted.

use std::alloc::System;
use std::ops::ControlFlow;

use canontra_receipts::SecretKey;
use lli_machine::Machine;
use llic::{Source, Tensors};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// Its tensors are large enough for the kernels to use threads.
const PROGRAM: &str = "
scratch w : bf16[8, 64, 512]
scratch o : f16[512, 8, 64]
cache kept : f32[100, 4, 64]
scratch x : f32[512]
scratch digest : u8[32]
routine step(h: f32[512], position: u32) -> f32[512]
  h = rmsn h, x, 1e-5
  q = qkv h, w
  q = rope q, position, 10000.0
  q = attn q, kept, kept, position
  h = outproj q, o
  t = transpose q
  t = reshape t, f32[512]
  t = softmax t
  h = silu h
  h = mul h, t
  ret h
end
routine main()
  position = load 0
next:
  h = step x, position
  store x, h
  token = argmax h
  sha256 digest, digest, 32
  byte = peek 0
  append position
  position = add position, 1
  jlt position, 100, next
end
";

#[test]
fn a_run_allocates_nothing() {
    let (source, key) = (Source::new("test.lli", PROGRAM.as_bytes()).unwrap(), SecretKey::generate().unwrap());
    let image = llic::build(&source, source.compile().unwrap(), &Tensors::default(), &key).unwrap();
    let verified = lli_verifier::verify(image, [key.public()].into()).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.broadcast(|_| ());
    let mut machine = Machine::load(&verified).unwrap();
    let counted = pool.install(|| {
        let region = Region::new(ALLOCATOR);
        machine.run(10_000, &mut |_| ControlFlow::Continue(())).unwrap();
        region.change()
    });
    assert_eq!((counted.allocations, counted.reallocations, machine.log().len()), (0, 0, 100));
}
