//! The Merkle tree of a tree's files, by folder.

use canontra_engine::{Digest, IDENTITY_VERSION};

use crate::{Content, File};

/// A path, a tag that says what the digest is of, and the digest.
type Leaf<'a> = (&'a [u8], u8, Digest);

/// `files` must be sorted by path.
pub(crate) fn root(files: &[File], is_data: &[bool]) -> Digest {
    let leaves = files.iter().zip(is_data).map(|(file, &is_data)| match &file.content {
        Content::Parsed(parsed) if !is_data => (file.path(), b's', parsed.0.f4),
        Content::Parsed(_) | Content::Unparsed(_) | Content::TooLarge | Content::Opaque => (file.path(), b'b', file.f0),
        Content::Link => (file.path(), b'l', file.f0),
        Content::Submodule | Content::NotFetched => (file.path(), b'o', file.f0),
    });
    folder(&leaves.collect::<Vec<Leaf>>(), 0)
}

/// The digest of the files of one folder, whose paths share their first `prefix` bytes.
fn folder(mut leaves: &[Leaf], prefix: usize) -> Digest {
    let mut bytes = [b"CNTR folder", &IDENTITY_VERSION.to_be_bytes()[..]].concat();
    while let Some(&(path, tag, digest)) = leaves.first() {
        let rest = &path[prefix..];
        let (name, count, tag, digest) = match rest.iter().position(|&byte| byte == b'/') {
            None => (rest, 1, tag, digest),
            Some(slash) => {
                let inner = &path[..=prefix + slash];
                let count = leaves.partition_point(|leaf| leaf.0.starts_with(inner));
                (&rest[..slash], count, b'd', folder(&leaves[..count], inner.len()))
            }
        };
        bytes.push(tag);
        bytes.extend_from_slice(&(name.len() as u32).to_be_bytes());
        bytes.extend_from_slice(name);
        bytes.extend_from_slice(&digest.0);
        leaves = &leaves[count..];
    }
    Digest::of(&bytes)
}
