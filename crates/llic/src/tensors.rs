//! Named tensors, in safetensors files or in memory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use lli_isa::{Element, Shape};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorView};

use crate::{Error, Result};

const DTYPES: [(Element, Dtype); 5] = [
    (Element::U8, Dtype::U8),
    (Element::U32, Dtype::U32),
    (Element::F16, Dtype::F16),
    (Element::Bf16, Dtype::BF16),
    (Element::F32, Dtype::F32),
];

/// Named tensors. Those in files stay there until they are wanted.
#[derive(Debug, Default)]
pub struct Tensors {
    /// The folder of their files, if they have any.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) by_key: BTreeMap<String, Tensor>,
}

#[derive(Debug)]
pub(crate) struct Tensor {
    dtype: Dtype,
    pub dims: Vec<usize>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    Bytes(Vec<u8>),
    File(PathBuf, u64),
}

impl Tensors {
    /// Opens a safetensors file, the index of a sharded one, or a model's folder.
    pub fn open(path: &Path) -> Result<Tensors> {
        if path.is_dir() {
            let index = path.join("model.safetensors.index.json");
            return Tensors::open(&if index.exists() { index } else { path.join("model.safetensors") });
        }
        let mut tensors = Tensors { folder: path.parent().map(Path::to_owned), ..Tensors::default() };
        if !is_json(path) {
            return tensors.add_file(path).map(|()| tensors);
        }
        #[derive(serde::Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }
        for shard in read_json::<Index>(path)?.weight_map.into_values().collect::<BTreeSet<_>>() {
            tensors.add_file(&tensors.beside(&shard)?)?;
        }
        Ok(tensors)
    }

    /// Adds a tensor, whose bytes are padded with zeros to its shape.
    pub fn insert(&mut self, key: impl Into<String>, shape: Shape, bytes: &[u8]) {
        assert!(bytes.len() <= shape.bytes(), "{} bytes do not fit {shape}", bytes.len());
        let (_, dtype) = DTYPES.into_iter().find(|&(element, _)| element == shape.element).expect("each has a dtype");
        let mut content = bytes.to_vec();
        content.resize(shape.bytes(), 0);
        let dims = shape.dims().iter().map(|&size| size as usize).collect();
        self.by_key.insert(key.into(), Tensor { dtype, dims, content: Content::Bytes(content) });
    }

    /// Those that were inserted, as a safetensors file.
    pub fn to_safetensors(&self) -> Vec<u8> {
        let views = self.by_key.iter().filter_map(|(key, Tensor { dtype, dims, content })| match content {
            Content::Bytes(bytes) => Some((key, TensorView::new(*dtype, dims.clone(), bytes).ok()?)),
            Content::File(..) => None,
        });
        safetensors::serialize(views, None).expect("each has the size of its shape")
    }

    /// A file in their folder. The name comes from a stranger, so it may not lead elsewhere.
    pub(crate) fn beside(&self, name: &str) -> Result<PathBuf> {
        match &self.folder {
            Some(folder) if Path::new(name).file_name().is_some_and(|last| last == name) => Ok(folder.join(name)),
            Some(_) => Err(Error::Refused(format!("`{name}` must be the plain name of a file beside the weights"))),
            None => Err(Error::Refused(format!("the file `{name}` is missing: no weights were given"))),
        }
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        let invalid = |why: String| Error::Format(path.to_owned(), format!("this is not a safetensors file: {why}"));
        let (size, mut file) =
            File::open(path).and_then(|it| Ok((it.metadata()?.len(), it))).map_err(Error::at(path))?;
        let mut length = [0; 8];
        file.read_exact(&mut length).map_err(|_| invalid("it is too short".to_owned()))?;
        let start = u64::from_le_bytes(length).saturating_add(8);
        let header = io::BufReader::new(file.take(start - 8));
        let metadata: Metadata = serde_json::from_reader(header).map_err(|error| invalid(error.to_string()))?;
        if start.checked_add(metadata.data_len() as u64) != Some(size) {
            return Err(invalid("its size is not what its header says".to_owned()));
        }
        for (key, info) in metadata.tensors() {
            let content = Content::File(path.to_owned(), start + info.data_offsets.0 as u64);
            self.by_key.insert(key, Tensor { dtype: info.dtype, dims: info.shape.clone(), content });
        }
        Ok(())
    }
}

impl Tensor {
    /// A whole file, as bytes.
    pub fn of_file(path: PathBuf) -> Result<Tensor> {
        let size = path.metadata().map_err(Error::at(&path))?.len() as usize;
        Ok(Tensor { dtype: Dtype::U8, dims: vec![size], content: Content::File(path, 0) })
    }

    /// Its element type, if LLI has that.
    pub fn element(&self) -> Option<Element> {
        DTYPES.into_iter().find(|&(_, dtype)| dtype == self.dtype).map(|(element, _)| element)
    }

    /// Whether it can be seen as a shape, which may split its dimensions but not join or reorder them.
    pub fn fits(&self, shape: Shape) -> bool {
        let sizes_so_far = |dims: &mut dyn Iterator<Item = usize>| {
            let grow = |size: &mut usize, dim| {
                *size = size.saturating_mul(dim);
                Some(*size)
            };
            [1].into_iter().chain(dims.scan(1, grow)).collect::<Vec<_>>()
        };
        let stored = sizes_so_far(&mut self.dims.iter().copied());
        let declared = sizes_so_far(&mut shape.dims().iter().map(|&size| size as usize));
        self.element() == Some(shape.element)
            && stored.last() == declared.last()
            && stored.iter().all(|size| declared.contains(size))
    }

    /// Copies it to a buffer of its size.
    pub fn read(&self, buffer: &mut [u8]) -> Result<()> {
        match &self.content {
            Content::Bytes(bytes) => buffer.copy_from_slice(bytes),
            Content::File(path, start) => {
                let mut file = File::open(path).map_err(Error::at(path))?;
                file.seek(SeekFrom::Start(*start)).and_then(|_| file.read_exact(buffer)).map_err(Error::at(path))?;
            }
        }
        Ok(())
    }
}

impl std::fmt::Display for Tensor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:?}", self.dtype.to_string().to_lowercase(), self.dims)
    }
}

/// Whether a file's name says that it is JSON.
pub(crate) fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

pub(crate) fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T> {
    let text = std::fs::read_to_string(path).map_err(Error::at(path))?;
    serde_json::from_str(text.trim_start_matches('\u{FEFF}')).map_err(Error::format(path))
}
