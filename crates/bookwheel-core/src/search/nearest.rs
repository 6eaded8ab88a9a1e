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
    query: Direction,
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
        Self { model, shards, tables, query: Direction::new(quantise(query)) }
    }

    /// About `count` passages whose vectors' signs are most like the query's.
    pub fn candidates(&self, count: usize, keywords: &Keywords) -> Vec<At> {
        let wanted: Vec<u64> = signs(&self.query.values).collect();
        let by_row: Vec<_> = self.tables.iter().map(|table| table.distances(&wanted)).collect();
        // The cut comes down as soon as enough passages are nearer, so most fail the first test.
        let mut cut = self.query.values.len();
        let (mut near, mut histogram, mut within) = (Vec::new(), vec![0; cut + 1], 0);
        for (index, shard) in self.shards.iter().enumerate() {
            let by_row = &by_row[shard.folder];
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
        let unrelated = self.model.habits.unrelated;
        let neighbours = vectors.map(Direction::new).map(|direction| Neighbour {
            likeness: (direction.cosine(&self.query) - unrelated) / (1.0 - unrelated),
            direction,
        });
        neighbours.max_by(|one, other| one.likeness.total_cmp(&other.likeness))
    }
}

pub(super) struct Neighbour {
    /// To the query: 1 for the same text, and about 0 for an unrelated one.
    pub likeness: f32,
    direction: Direction,
}

/// What some passages have in common.
pub(super) struct Subject(Direction);

impl Subject {
    /// The earlier ones count for more.
    pub fn of<'a>(neighbours: impl Iterator<Item = &'a Neighbour>) -> Self {
        let mut sum = Vec::new();
        for (Neighbour { direction, .. }, rank) in neighbours.zip(1u8..) {
            sum.resize(direction.values.len(), 0.0);
            let weight = 1.0 / (f32::from(rank).sqrt() * direction.length);
            sum.iter_mut()
                .zip(&direction.values)
                .for_each(|(sum, it)| *sum += weight * f32::from(*it));
        }
        Self(Direction::new(quantise(&sum)))
    }

    pub fn likeness(&self, neighbour: &Neighbour) -> f32 {
        self.0.cosine(&neighbour.direction)
    }
}

struct Direction {
    values: Vec<i8>,
    length: f32,
}

impl Direction {
    fn new(values: Vec<i8>) -> Self {
        Self { length: dot(&values, &values).sqrt().max(1.0), values }
    }

    fn cosine(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) / (self.length * other.length)
    }
}

fn dot(one: &[i8], other: &[i8]) -> f32 {
    one.iter().zip(other).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
}
