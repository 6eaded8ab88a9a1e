//! Boosted decision trees that give each block's likelihood of being content.
//!
//! `bench/pages/fit.py` writes them, one a line. A tree is either a number, which adds to the
//! log-odds, or `feature>threshold` followed by the tree for no and the tree for yes.

use std::collections::HashMap;

use super::features::Features;

pub struct Model {
    /// The names that forks refer to by number.
    features: Vec<String>,
    trees: Vec<Tree>,
}

#[derive(Default)]
struct Tree {
    forks: Vec<Fork>,
    depth: usize,
}

/// A leaf is a fork that leads to itself, so that every block can take as many steps.
#[derive(Default)]
struct Fork {
    feature: usize,
    /// The threshold, or a leaf's log-odds.
    value: f32,
    next: [usize; 2],
}

impl Model {
    pub fn parse(text: &str) -> Option<Self> {
        let mut numbers = HashMap::new();
        let mut trees = Vec::new();
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let mut tree = Tree::default();
            tree.parse(&mut line.split(' '), &mut numbers, 0)?;
            trees.push(tree);
        }
        let mut features = vec![String::new(); numbers.len()];
        numbers.into_iter().for_each(|(name, number)| name.clone_into(&mut features[number]));
        Some(Self { features, trees })
    }

    /// Panics if the model was fitted on other features.
    pub(super) fn predict(&self, features: &Features) -> Vec<f32> {
        let by_name: HashMap<_, _> = features.columns.iter().map(|(name, it)| (name, it)).collect();
        let columns: Vec<&[f32]> = self.features.iter().map(|name| &by_name[name][..]).collect();
        let mut odds = vec![0.0; features.rows];
        let mut places = vec![0; features.rows];
        for Tree { forks, depth } in &self.trees {
            places.fill(0);
            // A level at a time, the steps do not wait for each other.
            for _ in 0..*depth {
                for (row, place) in places.iter_mut().enumerate() {
                    let fork = &forks[*place];
                    *place = fork.next[usize::from(columns[fork.feature][row] > fork.value)];
                }
            }
            odds.iter_mut().zip(&places).for_each(|(odds, &leaf)| *odds += forks[leaf].value);
        }
        odds.into_iter().map(|odds: f32| 1.0 / (1.0 + (-odds).exp())).collect()
    }
}

impl Tree {
    /// Reads one subtree, and gives its place.
    fn parse<'a>(
        &mut self,
        words: &mut impl Iterator<Item = &'a str>,
        numbers: &mut HashMap<&'a str, usize>,
        depth: usize,
    ) -> Option<usize> {
        let (place, word) = (self.forks.len(), words.next()?);
        self.depth = self.depth.max(depth);
        self.forks.push(Fork::default());
        self.forks[place] = match word.split_once('>') {
            None => Fork { feature: 0, value: word.parse().ok()?, next: [place; 2] },
            Some((name, threshold)) => {
                let unused = numbers.len();
                let feature = *numbers.entry(name).or_insert(unused);
                let next = [
                    self.parse(words, numbers, depth + 1)?,
                    self.parse(words, numbers, depth + 1)?,
                ];
                Fork { feature, value: threshold.parse().ok()?, next }
            }
        };
        Some(place)
    }
}
