//! Finding the passages nearest in meaning to a query.

use parking_lot::RwLockReadGuard;

use super::keywords::Keywords;
use super::shard::{At, Shard};
use crate::meaning::model::Model;
use crate::meaning::vectors::{Table, quantise, signs};
use crate::upkeep::Catalog;

/// The vectors of every folder, held still for one search.
pub(super) struct Nearest<'a> {
    pub model: &'a Model,
    shards: &'a [Shard<'a>],
    tables: Vec<RwLockReadGuard<'a, Table>>,
    query: Vec<i8>,
}

impl<'a> Nearest<'a> {
    pub fn new(
        model: &'a Model,
        query: &[f32],
        catalogs: &'a [Catalog<'a>],
        shards: &'a [Shard<'a>],
    ) -> Self {
        let tables =
            catalogs.iter().map(|it| it.folder.vectors.table(model, &it.snapshot)).collect();
        Self { model, shards, tables, query: quantise(query) }
    }

    /// About `count` passages whose vectors' signs are most like the query's.
    pub fn candidates(&self, count: usize, keywords: &Keywords) -> Vec<At> {
        const OUT: u16 = u16::MAX;
        let wanted: Vec<u64> = signs(&self.query).collect();
        let mut histogram = vec![0; self.query.len() + 1];
        let distances = self.shards.iter().enumerate().map(|(index, shard)| {
            let table = &self.tables[shard.folder];
            let distance = |row| {
                let differing =
                    table.signs(row).iter().zip(&wanted).map(|(a, b)| (a ^ b).count_ones());
                differing.sum::<u32>() as u16
            };
            let passages =
                table.first_rows(shard.segment).iter().zip(0..).map(|(first_row, passage)| {
                    let is_wanted =
                        shard.admits(passage) && keywords.allows(At { shard: index, passage });
                    let nearest = table.rows(*first_row).filter(|_| is_wanted).map(distance).min();
                    nearest
                        .inspect(|distance| histogram[usize::from(*distance)] += 1)
                        .unwrap_or(OUT)
                });
            passages.collect::<Vec<u16>>()
        });
        let distances: Vec<_> = distances.collect();

        let mut within = 0;
        let cut = histogram.iter().position(|found| {
            within += found;
            within >= count
        });
        let cut = cut.unwrap_or(histogram.len()) as u16;
        let near = distances.iter().enumerate().flat_map(|(shard, distances)| {
            let near = distances.iter().zip(0..).filter(|(distance, _)| **distance <= cut);
            near.map(move |(_, passage)| At { shard, passage })
        });
        // Boilerplate can tie by the thousand.
        near.take(4 * count).collect()
    }

    /// The cosine of the query and the passage's nearest vector, if it has any.
    pub fn similarity(&self, at: At) -> Option<f32> {
        let shard = &self.shards[at.shard];
        let table = &self.tables[shard.folder];
        let rows = table.rows(*table.first_rows(shard.segment).get(at.passage as usize)?);
        let vectors = rows.filter_map(|row| {
            table.values(row).inspect_err(|_| shard.catalog.folder.vectors.discard(self.model)).ok()
        });
        vectors.map(|vector| cosine(&vector, &self.query)).reduce(f32::max)
    }
}

fn cosine(one: &[i8], other: &[i8]) -> f32 {
    let dot = |one: &[i8], other: &[i8]| {
        one.iter().zip(other).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
    };
    dot(one, other) / (dot(one, one) * dot(other, other)).sqrt().max(1.0)
}
