//! Measures the repeated parts of a page: a shop's products, a listing's cards, a thread's posts.

use std::collections::HashMap;

use super::Layout;
use super::dom::Dom;
use super::features::{Features, is_price};

const MIN_RECORDS: usize = 3;

/// One of several like siblings. The default, whose element is the document, stands for none.
#[derive(Default, Clone, Copy)]
pub(super) struct Record {
    element: usize,
    place: f32,
    siblings: f32,
    family_size: f32,
    /// The family's mean size over its greatest.
    evenness: f32,
}

impl Record {
    /// Its element, if it is one of many of about one size, as in a grid.
    pub fn card(&self) -> Option<usize> {
        (self.siblings >= 5.0 && self.evenness > 0.4).then_some(self.element)
    }
}

/// For each element, the record that it is in.
pub(super) fn find(page: &Layout) -> Vec<Record> {
    let Layout { dom, blocks, .. } = page;
    let count = page.totals(|_| 1.0);
    let size = page.totals(|i| blocks[i].size);
    let images = count_images(dom);
    // A record has several blocks, or a picture, and has siblings of its tag and first class.
    let mut families: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, element) in dom.elements.iter().enumerate().skip(1) {
        if count[index] > 1.0 || (count[index] > 0.0 && images[index] > 0.0) {
            families
                .entry((element.parent, element.tag(), element.first_class()))
                .or_default()
                .push(index);
        }
    }
    let mut records = vec![Record::default(); dom.elements.len()];
    for family in families.values().filter(|family| family.len() >= MIN_RECORDS) {
        let sizes = || family.iter().map(|&it| size[it]);
        let (siblings, family_size) = (family.len() as f32, sizes().sum());
        let evenness = family_size / siblings / sizes().fold(1.0, f32::max);
        for (place, &element) in family.iter().enumerate() {
            records[element] =
                Record { element, place: place as f32, siblings, family_size, evenness };
        }
    }
    // Of records within records, the one with the most siblings counts.
    for (index, element) in dom.elements.iter().enumerate() {
        if records[element.parent].siblings > records[index].siblings {
            records[index] = records[element.parent];
        }
    }
    records
}

fn count_images(dom: &Dom) -> Vec<f32> {
    let mut images = vec![0.0; dom.elements.len()];
    for (index, element) in dom.elements.iter().enumerate().skip(1).rev() {
        images[index] += f32::from(element.tag() == "img");
        images[element.parent] += images[index];
    }
    images
}

pub(super) fn add_to(features: &mut Features, page: &Layout) {
    let Layout { dom, blocks, .. } = page;
    let size = page.totals(|i| blocks[i].size);
    let linked = page.totals(|i| blocks[i].size * blocks[i].linked);
    let prices = page.totals(|i| is_price(&blocks[i]).into());
    let (records, images) = (find(page), count_images(dom));
    let of = |i: usize| records[blocks[i].holder];
    let largest = records.iter().map(|record| record.family_size).fold(1.0, f32::max);
    features.add("record_siblings", |i| of(i).siblings);
    features.add("record_place", |i| of(i).place);
    features.add("record_evenness", |i| of(i).evenness);
    features.add("record_family_share", |i| of(i).family_size / size[0]);
    features.add("record_family_rank", |i| of(i).family_size / largest);
    let within =
        |totals: &[f32], i: usize| if of(i).element == 0 { -1.0 } else { totals[of(i).element] };
    features.add("record_size", |i| within(&size, i));
    features.add("record_images", |i| within(&images, i));
    features.add("record_prices", |i| within(&prices, i));
    features.add("record_linked", |i| within(&linked, i) / size[of(i).element]);
    features.add("record_part", |i| blocks[i].size / within(&size, i));
}
