//! Finding the passages nearest in meaning to a query.

use parking_lot::RwLockReadGuard;

use super::keywords::Keywords;
use super::shard::{At, Shard};
use crate::meaning::model::Model;
use crate::meaning::table::{Table, quantise, signs};
use crate::upkeep::Catalog;

/// The vectors of every folder, held still for one search.
pub(super) struct Nearest<'a> {
    pub model: &'a Model,
    shards: &'a [Shard<'a>],
    tables: Vec<RwLockReadGuard<'a, Table>>,
    query: Direction,
    /// By folder and row: in how many signs each vector differs from the query's.
    distances: Vec<Vec<u16>>,
}

impl<'a> Nearest<'a> {
    pub fn new(
        model: &'a Model,
        query: &[f32],
        catalogs: &'a [Catalog<'a>],
        shards: &'a [Shard<'a>],
    ) -> Self {
        let tables: Vec<_> =
            catalogs.iter().map(|it| it.folder.vectors.table(model, &it.snapshot)).collect();
        let query = quantise(query);
        let wanted: Vec<u64> = signs(&query).collect();
        let distances = tables.iter().map(|table| table.distances(&wanted)).collect();
        Self { model, shards, tables, query: Direction::new(&query, model), distances }
    }

    /// About `count` passages whose vectors' signs are most like the query's.
    pub fn candidates(&self, count: usize, keywords: &Keywords) -> Vec<At> {
        // The cut comes down as soon as enough passages are nearer, so most fail the first test.
        let mut cut = self.query.values.len();
        let (mut near, mut histogram, mut within) = (Vec::new(), vec![0; cut + 1], 0);
        for (index, shard) in self.shards.iter().enumerate() {
            let by_row = &self.distances[shard.folder];
            let rows = self.tables[shard.folder].first_rows(shard.segment);
            for (row, passage) in rows.iter().zip(0..) {
                let distance = by_row.get(*row as usize).map_or(usize::MAX, |it| usize::from(*it));
                let at = At { shard: index, passage };
                if distance <= cut && shard.admits(passage) && keywords.allows(at) {
                    near.push((at, distance));
                    histogram[distance] += 1;
                    within += 1;
                    while within - histogram[cut] >= count {
                        within -= histogram[cut];
                        cut -= 1;
                    }
                }
            }
        }
        near.retain(|(_, distance)| *distance <= cut);
        near.sort_by_key(|(_, distance)| *distance);
        // Boilerplate can tie by the thousand.
        near.into_iter().take(2 * count).map(|(at, _)| at).collect()
    }

    /// The passage's vector that is nearest to the query's, if it has any.
    pub fn neighbour(&self, at: At) -> Option<Neighbour> {
        let shard = &self.shards[at.shard];
        let table = &self.tables[shard.folder];
        let rows = table.rows(*table.first_rows(shard.segment).get(at.passage as usize)?);
        let vectors = rows.filter_map(|row| {
            table.values(row).inspect_err(|_| shard.catalog.folder.vectors.discard(self.model)).ok()
        });
        let directions = vectors.map(|values| Direction::new(&values, self.model));
        let neighbours = directions
            .map(|direction| Neighbour { likeness: direction.likeness(&self.query), direction });
        neighbours.max_by(|one, other| one.likeness.total_cmp(&other.likeness))
    }
}

pub(super) struct Neighbour {
    /// To the query: 1 for the same text, and about 0 for an unrelated one.
    pub likeness: f32,
    direction: Direction,
}

impl Neighbour {
    pub fn likeness_to(&self, other: &Self) -> f32 {
        self.direction.likeness(&other.direction)
    }
}

struct Direction {
    /// Bytes' values, in the width at which every processor multiplies fastest.
    values: Vec<i16>,
    length: f32,
    /// The cosine of unrelated texts.
    unrelated: f32,
}

impl Direction {
    fn new(values: &[i8], model: &Model) -> Self {
        let values: Vec<i16> = values.iter().copied().map(i16::from).collect();
        Self {
            length: dot(&values, &values).sqrt().max(1.0),
            values,
            unrelated: model.habits.unrelated,
        }
    }

    fn likeness(&self, other: &Self) -> f32 {
        let cosine = dot(&self.values, &other.values) / (self.length * other.length);
        (cosine - self.unrelated) / (1.0 - self.unrelated)
    }
}

fn dot(one: &[i16], other: &[i16]) -> f32 {
    one.iter().zip(other).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
}
