//! An image that a user has stored must open, verify and run in every later release. Never rebuild these.

use bytemuck::cast_slice;
use lli_image::Image;
use lli_machine::Machine;

use crate::support::{run, verify};

/// It is the `layer` example, with its matrices as weights, and signed with the tests' key.
#[test]
fn version_1_runs() {
    let bytes = include_bytes!("../version-1.image");
    let verified = verify(Image::read(&bytes[..], bytes.len() as u64).unwrap()).unwrap();
    let mut machine = Machine::load(&verified).unwrap();
    machine.input("tokens").unwrap().1.copy_from_slice(cast_slice(&[0u32, 1, 1]));
    run(&mut machine, 100).unwrap();
    assert_eq!(machine.log(), [0, 1, 1]);
}
