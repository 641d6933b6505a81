//! Text in and out of a language model, through the tokenizer that its image carries.

use bytemuck::cast_slice;
use lli_image::{Class, Image};
use lli_isa::{Element, Shape};
use lli_machine::Machine;
use tokenizers::{DecodeOptions, DecodeStream, EncodeOptions, Override};

use crate::{Error, Result};

/// The key of the weight that holds the tokenizer.
pub const TOKENIZER: &str = "file:tokenizer.json";
/// The inputs that a prompt fills: its tokens, their number, and the most tokens to write.
pub const INPUTS: [&str; 3] = ["prompt", "prompt_length", "limit"];

/// Turns the tokens that a model appends to its log into text.
pub struct Reader {
    stream: DecodeStream,
    /// How many tokens the model can write before its context is full.
    pub room: usize,
}

/// Gives a prompt to a model.
pub fn prompt(image: &Image, machine: &mut Machine, text: &str, limit: u32) -> Result<Reader> {
    let unfit = |lack: &str| Error::Usage(format!("this image takes no prompt: it has no {lack}"));
    let mut weights = image.program.memories(Class::Weight);
    let (memory, shape) =
        weights.find(|(it, _)| image.program.name(it.name) == TOKENIZER).ok_or_else(|| unfit("tokenizer"))?;
    let tokenizer = tokenizers::from_bytes(&image.weights[memory.bytes(shape)]).map_err(failed)?;
    let mut options = EncodeOptions::default();
    (options.padding, options.truncation) = (Override::Off, Override::Off);
    let tokens = tokenizer.encode(text, &options).wait().map_err(failed)?[0].ids().to_vec();

    let [list, length, most] = INPUTS;
    let is_list = |(shape, _): &(Shape, _)| shape.element == Element::U32 && shape.dims().len() == 1;
    let (shape, bytes) = machine.input(list).filter(is_list).ok_or_else(|| unfit("input `prompt`, a list of u32"))?;
    if !(1..=shape.count()).contains(&tokens.len()) {
        let message =
            format!("the prompt has {} tokens, and this model takes from 1 to {}", tokens.len(), shape.count());
        return Err(Error::Usage(message));
    }
    bytes[..size_of_val(&*tokens)].copy_from_slice(cast_slice(&tokens));
    for (name, value) in [(length, tokens.len() as u32), (most, limit)] {
        let input = machine.input(name).filter(|&(shape, _)| shape == Shape::INTEGER);
        input.ok_or_else(|| unfit(&format!("input `{name}`, a u32")))?.1.copy_from_slice(&value.to_le_bytes());
    }
    let room = shape.count() - tokens.len() + 1;
    Ok(Reader { stream: tokenizer.decode_stream(tokens, DecodeOptions::default()), room })
}

impl Reader {
    /// The text that one more token adds. A part of a character waits for the rest.
    pub fn read(&mut self, token: u32) -> Result<String> {
        Ok(self.stream.step(&[token]).map_err(failed)?.unwrap_or_default())
    }
}

fn failed(error: tokenizers::Error) -> Error {
    Error::Refused(format!("the image's tokenizer fails: {error}"))
}
