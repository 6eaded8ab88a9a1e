//! Finding the template that an address fits, at a cost that does not grow with their number.

use std::collections::HashMap;

use crate::{
    Spans, UriTemplate,
    spelling::{Unit, canonical, first_unit, scheme_length, units},
    template::Part,
};

/// A set of templates, each with a value, held as a trie.
///
/// From left to right, literal text wins over `{x}`, and `{x}` over `{+x}`. `{x}` takes anything
/// up to a `/`, `?` or `#`, and `{+x}` takes anything at all. Neither is ever empty, and each takes
/// as little as lets the rest match.
#[derive(Debug)]
pub struct Matcher<T> {
    nodes: Vec<Node<T>>,
}

#[derive(Debug)]
struct Node<T> {
    edges: Vec<(Edge, usize)>,
    end: Option<End<T>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Edge {
    Literal(Unit),
    Segment,
    Path,
}

#[derive(Debug)]
struct End<T> {
    value: T,
    takes_query: bool,
}

impl<T> Default for Matcher<T> {
    fn default() -> Self {
        Self { nodes: vec![Node::empty()] }
    }
}

impl<T> Node<T> {
    fn empty() -> Self {
        Self { edges: Vec::new(), end: None }
    }

    fn follow(&self, edge: Edge) -> Option<usize> {
        self.edges.iter().find(|(label, _)| *label == edge).map(|(_, target)| *target)
    }
}

impl<T> Matcher<T> {
    /// Adds a template, or returns the value of the one that already takes the same addresses.
    pub fn insert(&mut self, template: &UriTemplate, value: T) -> Result<(), &T> {
        let mut node = 0;
        for (position, part) in template.parts.iter().enumerate() {
            node = match part {
                Part::Literal(text) => {
                    // Only the first part has a scheme to put in lower case.
                    let text = if position == 0 { canonical(text) } else { text.into() };
                    units(&text).fold(node, |node, unit| self.extend(node, Edge::Literal(unit)))
                }
                Part::Segment(_) => self.extend(node, Edge::Segment),
                Part::Path(_) => self.extend(node, Edge::Path),
            };
        }
        match &mut self.nodes[node].end {
            Some(taken) => Err(&taken.value),
            free => {
                *free = Some(End { value, takes_query: template.query_names().next().is_some() });
                Ok(())
            }
        }
    }

    fn extend(&mut self, node: usize, edge: Edge) -> usize {
        self.nodes[node].follow(edge).unwrap_or_else(|| {
            let target = self.nodes.len();
            self.nodes.push(Node::empty());
            self.nodes[node].edges.push((edge, target));
            target
        })
    }

    /// Finds the template that fits `uri` best.
    pub fn find(&self, uri: &str) -> Option<(&T, Spans)> {
        let scheme_end = scheme_length(uri)?;
        let mut search = Search { nodes: &self.nodes, uri, scheme_end, dead_ends: HashMap::new() };
        let (value, mut spans) = search.rest(0, 0)?;
        spans.path_values.reverse();
        Some((value, spans))
    }
}

struct Search<'m, 'u, T> {
    nodes: &'m [Node<T>],
    uri: &'u str,
    scheme_end: usize,
    /// For a placeholder and the furthest that it can reach: the earliest start that failed. No end
    /// after that start is tried again, or `{a}-{b}-{c}` would take cubic time on a row of dashes.
    dead_ends: HashMap<(usize, usize), usize>,
}

impl<'m, T> Search<'m, '_, T> {
    /// Matches the rest of the address. Values are collected on the way back, so the last is first.
    fn rest(&mut self, node: usize, mut position: usize) -> Option<(&'m T, Spans)> {
        let mut node = &self.nodes[node];
        // Most of a template is text that leaves no choice to come back to.
        while let (&[(Edge::Literal(expected), next)], None) = (node.edges.as_slice(), &node.end) {
            position += self.unit_at(position).filter(|(unit, _)| *unit == expected)?.1;
            node = &self.nodes[next];
        }
        let rest = &self.uri.as_bytes()[position..];
        if let Some((unit, width)) = self.unit_at(position)
            && let Some(next) = node.follow(Edge::Literal(unit))
            && let Some(found) = self.rest(next, position + width)
        {
            return Some(found);
        }
        if let Some(end) = &node.end
            && (rest.is_empty() || end.takes_query && rest[0] == b'?' && !rest.contains(&b'#'))
        {
            let query = Spans::query_after(position, self.uri);
            return Some((&end.value, Spans { path_values: Vec::new(), query }));
        }
        if let Some(next) = node.follow(Edge::Segment) {
            let length = rest.iter().position(|byte| matches!(byte, b'/' | b'?' | b'#'));
            let found = self.placeholder(next, position, position + length.unwrap_or(rest.len()));
            if found.is_some() {
                return found;
            }
        }
        self.placeholder(node.follow(Edge::Path)?, position, self.uri.len())
    }

    fn placeholder(&mut self, next: usize, start: usize, reach: usize) -> Option<(&'m T, Spans)> {
        let untried = self.dead_ends.get(&(next, reach)).copied().unwrap_or(reach);
        let mut end = start;
        while end < untried {
            end += self.unit_at(end)?.1;
            if self.uri.is_char_boundary(end)
                && let Some((value, mut spans)) = self.rest(next, end)
            {
                spans.path_values.push(start..end);
                return Some((value, spans));
            }
        }
        self.dead_ends.insert((next, reach), start.min(untried));
        None
    }

    fn unit_at(&self, position: usize) -> Option<(Unit, usize)> {
        match first_unit(&self.uri.as_bytes()[position..])? {
            (Unit::Data(byte), width) if position < self.scheme_end => {
                Some((Unit::Data(byte.to_ascii_lowercase()), width))
            }
            other => Some(other),
        }
    }
}
