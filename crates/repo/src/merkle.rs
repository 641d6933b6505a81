//! The Merkle tree of a tree's files, by directory.

use canontra_engine::Digest;

use crate::{Content, File};

/// `files` must be sorted by path.
pub(crate) fn root(files: &[File]) -> Digest {
    folder(files, 0)
}

/// The digest of the files of one folder, whose paths share their first `prefix` bytes.
fn folder(mut files: &[File], prefix: usize) -> Digest {
    let mut bytes = b"CNTR folder".to_vec();
    while let Some(first) = files.first() {
        let rest = &first.path[prefix..];
        let (name, count, (tag, digest)) = match rest.iter().position(|&byte| byte == b'/') {
            None => (rest, 1, leaf(&first.content)),
            Some(slash) => {
                let inner = &first.path[..=prefix + slash];
                let count = files.partition_point(|file| file.path.starts_with(inner));
                (&rest[..slash], count, (b'd', folder(&files[..count], inner.len())))
            }
        };
        bytes.push(tag);
        bytes.extend_from_slice(&(name.len() as u32).to_be_bytes());
        bytes.extend_from_slice(name);
        bytes.extend_from_slice(&digest.0);
        files = &files[count..];
    }
    Digest::of(&bytes)
}

fn leaf(content: &Content) -> (u8, Digest) {
    match content {
        Content::Parsed(_, fingerprints) => (b's', fingerprints.f4),
        Content::Unparsed(digest, _) | Content::Skipped(digest) | Content::Opaque(digest) => (b'b', *digest),
        Content::Link(digest) => (b'l', *digest),
    }
}
