//! Measures each block's surroundings, given a guess at how likely every block is to be content.

use std::collections::HashMap;

use super::Layout;
use super::block::{Block, Kind};
use super::features::{Features, hash};
use super::hints::Hints;

/// What is seldom content, wherever it stands.
#[rustfmt::skip]
const FURNITURE: Hints = Hints::named(&[
    "nav_tag", "aside_tag", "footer_tag", "menu", "footer", "overlay", "consent", "sidebar", "shop",
]);

pub(super) fn add_to(features: &mut Features, page: &Layout) {
    let Layout { dom, blocks, .. } = page;
    let unlinked = page.totals(|i| blocks[i].size * (1.0 - blocks[i].linked));
    let headline = page.headline.map_or(0, |block| blocks[block].holder);
    let mut weight = vec![1.0; dom.elements.len()];
    for (index, element) in dom.elements.iter().enumerate() {
        let is_wrapper = unlinked[index] > 0.8 * unlinked[0] || dom.holds(index, headline);
        weight[index] = if element.hints.has_any(FURNITURE) && !is_wrapper {
            0.1
        } else {
            weight[element.parent]
        };
    }
    let guess = |value: fn(&Block) -> f32| -> Vec<f32> {
        blocks.iter().map(|block| value(block) * weight[block.holder]).collect()
    };

    // An article is long text without links.
    let prose = guess(|block| match block.kind {
        Kind::Code => 1.0,
        _ if block.is_in_card => (block.size / 100.0).min(1.0) * 0.6,
        _ => (block.size / 100.0).min(1.0) * (1.0 - block.linked),
    });
    let context = Context::new(page, &prose);
    features.add("prose", |i| prose[i]);
    features.add("page_prose", |_| context.content[0]);
    features.add("page_purity", |_| context.purity(0));
    context.add_ancestors(features);
    context.add_neighbours(features);
    context.add_lookalikes(features);
    let cores = [
        ("half", context.core(0.5)),
        ("most", context.core(0.8)),
        ("best", context.purest_core()),
        ("headline", headline),
    ];
    for (name, core) in cores {
        context.add_core(features, name, core);
    }

    // A listing is lines that are longer than a menu's, linked or not.
    let lines = guess(|block| (block.size / 40.0).min(1.0) * (150.0 / block.size).min(1.0));
    let context = Context::new(page, &lines);
    context.add_core(features, "lines", context.core(0.5));
}

/// The amounts of text, and of likely content, in each element.
pub(super) struct Context<'a> {
    page: &'a Layout<'a>,
    likelihood: &'a [f32],
    size: Vec<f32>,
    content: Vec<f32>,
}

impl<'a> Context<'a> {
    pub fn new(page: &'a Layout, likelihood: &'a [f32]) -> Self {
        let size = page.totals(|i| page.blocks[i].size);
        let content = page.totals(|i| page.blocks[i].size * likelihood[i]);
        Self { page, likelihood, size, content }
    }

    /// The innermost element with more than this share of the content.
    pub fn core(&self, share: f32) -> usize {
        (0..self.content.len()).rfind(|&it| self.share(it) > share).unwrap_or_default()
    }

    fn content_of(&self, block: usize) -> f32 {
        self.page.blocks[block].size * self.likelihood[block]
    }

    fn share(&self, element: usize) -> f32 {
        self.content[element] / self.content[0].max(f32::EPSILON)
    }

    fn purity(&self, element: usize) -> f32 {
        self.content[element] / self.size[element]
    }

    fn add_ancestors(&self, features: &mut Features) {
        let Layout { dom, blocks, .. } = self.page;
        let count = self.page.totals(|_| 1.0);
        let linked = self.page.totals(|i| blocks[i].size * blocks[i].linked);
        // Wrappers that add no text are passed over.
        let mut wider = vec![0; dom.elements.len()];
        for (index, element) in dom.elements.iter().enumerate() {
            let parent = element.parent;
            wider[index] = if count[parent] > count[index] { parent } else { wider[parent] };
        }
        let holders = blocks.iter().map(|it| it.holder);
        let mut at: Vec<usize> =
            holders.map(|it| if count[it] > 1.0 { it } else { wider[it] }).collect();
        for level in 1..=4 {
            features.add(&format!("purity_{level}"), |i| self.purity(at[i]));
            features.add(&format!("share_{level}"), |i| self.share(at[i]));
            if level <= 2 {
                features.add(&format!("blocks_{level}"), |i| count[at[i]]);
                features.add(&format!("linked_{level}"), |i| linked[at[i]] / self.size[at[i]]);
            }
            at.iter_mut().for_each(|element| *element = wider[*element]);
        }
    }

    /// The element in which content most outweighs the rest.
    fn purest_core(&self) -> usize {
        let gain = |element: usize| self.content[element] - 0.45 * self.size[element];
        (0..self.size.len()).max_by(|&a, &b| gain(a).total_cmp(&gain(b))).unwrap_or_default()
    }

    fn add_core(&self, features: &mut Features, name: &str, core: usize) {
        let Layout { dom, blocks, .. } = self.page;
        // For each element: the innermost that holds the core too, and its child on the way.
        let mut forks = vec![(0, 0); dom.elements.len()];
        for (index, element) in dom.elements.iter().enumerate() {
            let (joint, branch) = forks[element.parent];
            forks[index] = match dom.holds(index, core) {
                true => (index, index),
                false => (joint, if joint == element.parent { index } else { branch }),
            };
        }
        let joint = |i: usize| forks[blocks[i].holder].0;
        let branch = |i: usize| forks[blocks[i].holder].1;
        features.add(&format!("in_{name}"), |i| dom.holds(core, blocks[i].holder));
        features.add(&format!("{name}_joint_share"), |i| self.share(joint(i)));
        features.add(&format!("{name}_added_share"), |i| self.share(joint(i)) - self.share(core));
        features.add(&format!("{name}_branch_share"), |i| self.share(branch(i)));
        features.add(&format!("{name}_branch_purity"), |i| self.purity(branch(i)));
    }

    fn add_neighbours(&self, features: &mut Features) {
        let blocks = &self.page.blocks;
        let near = |index: Option<usize>| {
            index.and_then(|it| self.likelihood.get(it)).map_or(0.0, |it| *it)
        };
        features.add("previous", |i| near(i.checked_sub(1)));
        features.add("next", |i| near(Some(i + 1)));
        let mut passed = 0.0;
        features.add("content_before", |i| {
            passed += self.content_of(i);
            (passed - self.content_of(i) / 2.0) / self.content[0].max(f32::EPSILON)
        });
        for (name, memory) in [("near", 0.7), ("far", 0.93)] {
            let fading_mean = |(content, size): &mut (f32, f32), i: usize| {
                let mean = *content / (*size + 1.0);
                *content = *content * memory + self.content_of(i);
                *size = *size * memory + blocks[i].size;
                Some(mean)
            };
            let before: Vec<f32> = (0..blocks.len()).scan((0.0, 0.0), fading_mean).collect();
            let after: Vec<f32> = (0..blocks.len()).rev().scan((0.0, 0.0), fading_mean).collect();
            features.add(&format!("{name}_before"), |i| before[i]);
            features.add(&format!("{name}_after"), |i| after[blocks.len() - 1 - i]);
        }
        let sections = blocks.iter().scan(0, |section, block| {
            *section += u64::from(block.is_heading());
            Some(*section)
        });
        self.add_groups(features, "section", &sections.collect::<Vec<_>>());
    }

    /// Blocks that are marked up alike, such as a forum's posts, tend to be content or not alike.
    fn add_lookalikes(&self, features: &mut Features) {
        let Layout { dom, blocks, .. } = self.page;
        let mut paths = vec![0; dom.elements.len()];
        for (index, element) in dom.elements.iter().enumerate() {
            let is_inline = matches!(element.tag(), "span" | "strong" | "b" | "em" | "i");
            let above = paths[element.parent];
            paths[index] = if is_inline || element.runs.is_empty() {
                above
            } else {
                hash((above, element.tag()))
            };
        }
        self.add_groups(
            features,
            "path",
            &blocks.iter().map(|it| paths[it.holder]).collect::<Vec<_>>(),
        );
        let class = |block: &Block| {
            dom.lineage(block.holder).find_map(|it| dom.elements[it].first_class()).unwrap_or(0)
        };
        self.add_groups(features, "class", &blocks.iter().map(class).collect::<Vec<_>>());
    }

    fn add_groups(&self, features: &mut Features, name: &str, keys: &[u64]) {
        #[derive(Default, Clone, Copy)]
        struct Group {
            blocks: f32,
            size: f32,
            content: f32,
        }
        let mut groups: HashMap<u64, Group> = HashMap::new();
        for (i, &key) in keys.iter().enumerate() {
            let group = groups.entry(key).or_default();
            group.blocks += 1.0;
            group.size += self.page.blocks[i].size;
            group.content += self.content_of(i);
        }
        let of: Vec<Group> = keys.iter().map(|key| groups[key]).collect();
        features.add(&format!("{name}_blocks"), |i| of[i].blocks);
        features.add(&format!("{name}_purity"), |i| of[i].content / of[i].size);
        features
            .add(&format!("{name}_share"), |i| of[i].content / self.content[0].max(f32::EPSILON));
    }
}
