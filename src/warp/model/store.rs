//! A model's entities and events as bytes: for other ranks, and in a checkpoint.

use super::Model;
use super::engine::{PopulationOf, Record};
use super::host::Host;
use crate::ranks::{Wire, World};
use crate::warp::critical::Lineage;
use crate::warp::{Kernel, KernelError, Settings};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

/// The file begins with this, whose last byte is the version. MessagePack follows, and then the CRC-32 of all that.
const MAGIC: &[u8] = b"warpball model checkpoint\n\x01";

type Encoded = Result<Vec<u8>, KernelError>;

fn encode<T: Serialize>(value: &T) -> Encoded {
    rmp_serde::to_vec_named(value).map_err(|error| KernelError::Model(format!("cannot serialise the model: {error}")))
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, KernelError> {
    rmp_serde::from_slice(bytes)
        .map_err(|error| KernelError::Model(format!("the model's types do not read back: {error}")))
}

/// What can be done only with a model whose types can be serialised.
pub(super) struct Codec<'a, M: Model> {
    pub kernel: MakeKernel<'a, M>,
    population: Coding<PopulationOf<M>>,
    records: Coding<Vec<Record<M::Event>>>,
}

type MakeKernel<'a, M> = fn(World, Settings) -> Result<Kernel<Host<'a, M>>, KernelError>;
type Coding<T> = (fn(&T) -> Encoded, fn(&[u8]) -> Result<T, KernelError>);

impl<M: Model> Clone for Codec<'_, M> {
    fn clone(&self) -> Self {
        Codec { kernel: self.kernel, population: self.population, records: self.records }
    }
}

/// Bytes for a rank.
struct Parcel(u32, Vec<u8>);

impl Wire for Parcel {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        (self.1.len() as u64).put(out);
        out.extend_from_slice(&self.1);
    }

    fn take(bytes: &mut &[u8]) -> Parcel {
        let (rank, length) = (u32::take(bytes), u64::take(bytes) as usize);
        Parcel(rank, bytes.split_off(..length).unwrap_or_default().to_vec())
    }
}

/// Every rank's value on the root, and none elsewhere.
fn gather<T>(world: World, own: T, (encode, decode): Coding<T>) -> Result<Vec<T>, KernelError> {
    if world.is_alone() {
        return Ok(vec![own]);
    }
    world.pool_at_root(vec![Parcel(0, encode(&own)?)]).iter().map(|parcel| decode(&parcel.1)).collect()
}

impl<'a, M: Model> Codec<'a, M> {
    pub fn new() -> Self
    where
        M::State: Serialize + DeserializeOwned,
        M::Event: Serialize + DeserializeOwned,
    {
        let kernel = |world, settings| Kernel::across(world, settings, 0, |_| unreachable!("there are no hosts yet"));
        Codec { kernel, population: (encode, decode), records: (encode, decode) }
    }

    /// Gives each rank the entities and the letters that are its own.
    pub fn deal(
        &self,
        world: World,
        own: PopulationOf<M>,
        rank: impl Fn(u32) -> usize,
    ) -> Result<PopulationOf<M>, KernelError> {
        let parts = (0..).zip(own.split(world.size(), rank));
        let parcels = parts
            .map(|(rank, part)| Ok(Parcel(rank, self.population.0(&part)?)))
            .collect::<Result<_, KernelError>>()?;
        world.deal(parcels, |_, parcel| parcel.0 as usize).iter().map(|parcel| self.population.1(&parcel.1)).collect()
    }

    pub fn population_at_root(&self, world: World, own: PopulationOf<M>) -> Result<PopulationOf<M>, KernelError> {
        Ok(gather(world, own, self.population)?.into_iter().collect())
    }

    pub fn records_at_root(
        &self,
        world: World,
        own: Vec<Record<M::Event>>,
    ) -> Result<Vec<Record<M::Event>>, KernelError> {
        Ok(gather(world, own, self.records)?.into_iter().flatten().collect())
    }

    pub fn save(&self, path: &Path, books: &Books, all: &PopulationOf<M>) -> Result<(), KernelError> {
        let head = encode(books)?;
        let parts = [MAGIC, &(head.len() as u64).to_le_bytes(), &head, &self.population.0(all)?].concat();
        let checksum = crc32fast::hash(&parts).to_le_bytes();
        Ok(crate::files::replace(path, |out| out.write_all(&parts).and_then(|()| out.write_all(&checksum)))?)
    }

    /// Refuses the checkpoint of any other model than `books` names.
    pub fn load(&self, path: &Path, wanted: &Books) -> Result<(Books, PopulationOf<M>), KernelError> {
        let refusal =
            |why: &str| KernelError::Settings(format!("{}: {why}. Move it away to start again", path.display()));
        let bytes = std::fs::read(path).map_err(|error| refusal(&format!("it cannot be read: {error}")))?;
        if !bytes.starts_with(MAGIC) {
            return Err(refusal("it is no checkpoint of a model, or is one of a newer warpball"));
        }
        let parts = || {
            let (whole, _) =
                bytes.split_last_chunk().filter(|(whole, sum)| crc32fast::hash(whole).to_le_bytes() == **sum)?;
            let (length, rest) = whole.get(MAGIC.len()..)?.split_first_chunk()?;
            rest.split_at_checked(u64::from_le_bytes(*length) as usize)
        };
        let (head, body) = parts().ok_or_else(|| refusal("it is damaged or cut short"))?;
        let books: Books = decode(head).map_err(|error| refusal(&error.to_string()))?;
        if (&books.identity, books.entities) != (&wanted.identity, wanted.entities) {
            return Err(refusal(&format!(
                "it is of another model, `{}` with {} entities",
                books.identity, books.entities
            )));
        }
        let name = |books: &Books| books.output.as_ref().map(|output| output.name.clone());
        if name(&books) != name(wanted) || (wanted.lineage.is_some() && books.lineage.is_none()) {
            return Err(refusal(
                "it was begun with another choice of `output` or `critical_path`, which must cover the whole run",
            ));
        }
        Ok((books, self.population.1(body).map_err(|error| refusal(&error.to_string()))?))
    }
}

/// What a checkpoint has besides the entities and their letters.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Books {
    pub identity: String,
    pub entities: u32,
    pub time: f64,
    pub committed: u64,
    pub output: Option<Written>,
    pub lineage: Option<Lineage>,
}

/// By which a resumed run knows its output file.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Written {
    /// Without its folder.
    pub name: String,
    pub bytes: u64,
    pub checksum: u32,
}

impl Written {
    pub fn add(&mut self, more: &[u8]) {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.checksum);
        hasher.update(more);
        (self.bytes, self.checksum) = (self.bytes + more.len() as u64, hasher.finalize());
    }

    pub fn begins(&self, path: &Path) -> std::io::Result<bool> {
        let (mut file, mut found) = (BufReader::new(std::fs::File::open(path)?.take(self.bytes)), Written::default());
        while let block @ [_, ..] = file.fill_buf()? {
            let length = block.len();
            found.add(block);
            file.consume(length);
        }
        Ok((found.bytes, found.checksum) == (self.bytes, self.checksum))
    }
}
