//! The event log as Parquet: a file that only grows, by groups of rows, until a footer ends it.
//!
//! Groups end at fixed counts of events, and never at a stop, so the bytes depend on the events alone. The crate's own
//! file writer cannot take up a file again, so groups and the footer are encoded apart.

use super::events::{Group, Row, Unwritten};
use super::text::{TextFile, TextMark};
use crate::{Error, Result};
use parquet::basic::Encoding;
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::errors::{ParquetError, Result as Encoded};
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetMetaDataWriter, RowGroupMetaData,
};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::statistics::Statistics;
use parquet::file::writer::{SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescPtr, SchemaDescriptor};
use std::sync::Arc;

const GROUP_ROWS: usize = 1 << 16;

pub struct ParquetFile {
    file: TextFile,
    schema: SchemaDescPtr,
    unwritten: Unwritten,
    /// False once the footer is written, or a write has failed and no footer would be true.
    is_open: bool,
}

fn failed(error: ParquetError) -> Error {
    Error::Failed(format!("cannot encode the event log as Parquet: {error}"))
}

impl ParquetFile {
    pub const MAGIC: &str = "PAR1";

    /// `file` holds `MAGIC` and the groups of `unwritten`.
    pub(super) fn new(file: TextFile, numbers: &[&str], unwritten: Unwritten) -> Result<ParquetFile> {
        let numbers: String = numbers.iter().map(|name| format!("optional double {name}; ")).collect();
        let schema = format!(
            "message events {{ required double time; required binary kind (STRING); \
             required int32 a (INTEGER(32,false)); optional int32 b (INTEGER(32,false)); {numbers}}}"
        );
        let schema = Arc::new(SchemaDescriptor::new(Arc::new(parse_message_type(&schema).map_err(failed)?)));
        Ok(ParquetFile { file, schema, unwritten, is_open: true })
    }

    pub fn push(&mut self, row: &Row) -> Result<()> {
        let Unwritten { cells, kinds, groups } = &mut self.unwritten;
        let kind = kinds.iter().position(|kind| kind == row.kind).unwrap_or_else(|| {
            kinds.push(row.kind.into());
            kinds.len() - 1
        });
        cells.extend([row.time, kind as f64, row.a.into(), row.b.map_or(f64::NAN, f64::from)]);
        cells.extend_from_slice(&row.numbers[..self.schema.num_columns() - 4]);
        // The first event is written at once, so that a mark can tell this file from another run's.
        if groups.is_empty() || cells.len() >= GROUP_ROWS * self.schema.num_columns() {
            self.write_group()?;
        }
        Ok(())
    }

    pub(super) fn sync(&mut self) -> Result<(TextMark, Unwritten)> {
        Ok((self.file.sync()?, self.unwritten.clone()))
    }

    pub fn close(&mut self) -> Result<()> {
        if !self.is_open {
            return Ok(());
        }
        if !self.unwritten.cells.is_empty() {
            self.write_group()?;
        }
        self.is_open = false;
        let footer = self.footer().map_err(failed)?;
        self.file.append(footer)
    }

    fn write_group(&mut self) -> Result<()> {
        self.is_open = false;
        let (bytes, group) = self.encode_group().map_err(failed)?;
        self.file.append(bytes)?;
        self.unwritten.cells.clear();
        self.unwritten.groups.push(group);
        self.is_open = true;
        Ok(())
    }

    /// No codec is used, since the bits of a chaotic trajectory do not compress.
    fn encode_group(&self) -> Encoded<(Vec<u8>, Group)> {
        let (Unwritten { cells, kinds, .. }, width) = (&self.unwritten, self.schema.num_columns());
        let properties = WriterProperties::builder()
            .set_statistics_enabled(EnabledStatistics::None)
            .set_dictionary_enabled(false)
            .set_column_dictionary_enabled("kind".into(), true);
        let kinds: Vec<_> = kinds.iter().map(|kind| ByteArray::from(kind.as_str())).collect();
        let mut out = TrackedWrite::new(Vec::with_capacity(8 * cells.len()));
        let mut writer =
            SerializedRowGroupWriter::new(self.schema.clone(), properties.build().into(), &mut out, 0, None);
        for index in 0..width {
            let Some(mut column) = writer.next_column()? else { break };
            let mut values: Vec<f64> = cells.iter().skip(index).step_by(width).copied().collect();
            let levels: Vec<i16> = values.iter().map(|value| i16::from(!value.is_nan())).collect();
            let levels = (self.schema.column(index).max_def_level() > 0).then_some(&levels[..]);
            values.retain(|value| !value.is_nan());
            match column.untyped() {
                ColumnWriter::DoubleColumnWriter(column) => column.write_batch(&values, levels, None),
                ColumnWriter::Int32ColumnWriter(column) => {
                    let ids: Vec<_> = values.iter().map(|&id| (id as u32).cast_signed()).collect();
                    column.write_batch(&ids, levels, None)
                }
                ColumnWriter::ByteArrayColumnWriter(column) => {
                    let names: Vec<_> = values.iter().map(|&kind| kinds[kind as usize].clone()).collect();
                    column.write_batch(&names, levels, None)
                }
                _ => unreachable!("the schema has no other type"),
            }?;
            column.close()?;
        }
        let written = writer.close()?;
        let sizes = |chunk: &ColumnChunkMetaData| {
            let (start, length) = chunk.byte_range();
            [(chunk.data_page_offset() as u64 - start) as u32, length as u32]
        };
        let (times, chunks) = ([cells[0], cells[cells.len() - width]], written.columns().iter().map(sizes).collect());
        Ok((out.into_inner()?, Group { rows: written.num_rows() as u32, times, chunks }))
    }

    fn footer(&self) -> Encoded<Vec<u8>> {
        let (mut offset, mut groups) = (Self::MAGIC.len() as i64, Vec::new());
        for group in &self.unwritten.groups {
            let (start, mut described) = (offset, RowGroupMetaData::builder(self.schema.clone()));
            for (column, sizes) in self.schema.columns().iter().zip(&group.chunks) {
                let [dictionary, size] = sizes.map(i64::from);
                let encodings = [Encoding::PLAIN, Encoding::RLE, Encoding::RLE_DICTIONARY];
                let mut chunk = ColumnChunkMetaData::builder(column.clone())
                    .set_encodings(encodings[..2 + usize::from(dictionary > 0)].to_vec())
                    .set_num_values(group.rows.into())
                    .set_total_compressed_size(size)
                    .set_total_uncompressed_size(size)
                    .set_dictionary_page_offset((dictionary > 0).then_some(offset))
                    .set_data_page_offset(offset + dictionary);
                // With these a reader finds a span of time without reading the rest.
                if column.name() == "time" {
                    let [first, last] = group.times.map(Some);
                    chunk = chunk.set_statistics(Statistics::double(first, last, None, Some(0), false));
                }
                described = described.add_column_metadata(chunk.build()?);
                offset += size;
            }
            let described = described.set_num_rows(group.rows.into()).set_file_offset(start);
            groups.push(described.set_total_byte_size(offset - start).build()?);
        }
        let rows = groups.iter().map(RowGroupMetaData::num_rows).sum();
        let file = FileMetaData::new(1, rows, Some("warpball".into()), None, self.schema.clone(), None);
        let mut footer = Vec::new();
        ParquetMetaDataWriter::new(&mut footer, &ParquetMetaData::new(file, groups)).finish()?;
        Ok(footer)
    }
}

/// A run that fails still leaves a file that can be read.
impl Drop for ParquetFile {
    fn drop(&mut self) {
        let _ = self.close();
    }
}
