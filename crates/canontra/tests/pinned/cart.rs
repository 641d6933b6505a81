use std::fmt::{self, Display};

#[derive(Clone, Debug)]
pub struct Cart<'a> {
    pub items: &'a [u32],
}

impl Display for Cart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let net: u32 = self.items.iter().map(|price| price * 2).sum();
        match net {
            0 => write!(f, "empty")?,
            _ => write!(f, "{net} at {}", 1.5f32)?,
        }
        Ok(())
    }
}
