//! A ranked search from its query to its page of hits.

use std::sync::Arc;
use std::thread;

use super::keywords::Keywords;
use super::languages::Languages;
use super::leaders::Unit;
use super::nearest::Nearest;
use super::page::page;
use super::rank::Ranking;
use super::statistics::Statistics;
use super::{Search, SearchResults, shard, spelling, turns};
use crate::filter::Selection;
use crate::meaning::fill::{self, Urgency};
use crate::meaning::model::Model;
use crate::upkeep::Catalog;
use crate::{Result, Shelf};

/// How many documents each ranking puts forward, unless more hits are asked for.
const DEPTH: usize = 100;
/// A search makes this many missing vectors itself, rather than go without. It takes about 1 s.
const EMBEDDED_ON_DEMAND: usize = 128;
/// So few in one folder are made even while other folders have many to go.
const OF_AN_EDIT: usize = 8;

impl Shelf {
    /// Loads the model and the vectors beside the first look at the folders.
    pub(super) fn preload_meaning(&self) {
        if !self.0.shared.meaning.is_worth_preloading() {
            return;
        }
        let shelf = self.clone();
        thread::spawn(move || {
            let model = shelf.0.shared.meaning.model().ok()??;
            for folder in &shelf.0.folders {
                drop(folder.vectors.table(&model, &*folder.snapshot().ok()?));
            }
            Some(())
        });
    }

    pub(super) fn ranked(
        &self,
        search: &Search,
        catalogs: &[Catalog<'_>],
        selection: &Selection,
    ) -> Result<SearchResults> {
        let statistics = Statistics::of(catalogs)?;
        let languages = Languages::of(&statistics)?;
        let mut notes = Vec::new();
        let model = self.model_for(languages.is_english(&search.query), catalogs, &mut notes);
        let _turn = turns::take();
        let query = &spelling::understood(
            &search.query,
            &languages.present,
            &statistics,
            model.as_deref(),
            &mut notes,
        )?;
        let shards = shard::shards(catalogs, selection);
        let score = || Keywords::score(query, &statistics, &shards, &search.cancel);
        let (keywords, nearest) = match &model {
            None => (score()?, None),
            Some(model) => thread::scope(|scope| {
                let keywords = scope.spawn(score);
                let vector = model.embed_query(&query.text).ok();
                let nearest = vector.map(|it| Nearest::new(model, &it, catalogs, &shards));
                let keywords = keywords.join().unwrap_or_else(|it| std::panic::resume_unwind(it));
                keywords.map(|keywords| (keywords, nearest))
            })?,
        };
        let wanted = search.offset.saturating_add(search.limit).saturating_add(1);
        let unit = if selection.is_one_document() { Unit::Passage } else { Unit::Document };
        // Some passages that have a phrase's stems will turn out not to have its words.
        let depth = wanted.clamp(DEPTH, 1 << 20).next_multiple_of(DEPTH)
            * if query.phrases.is_empty() { 1 } else { 5 };
        let (statistics, nearest) = (&statistics, nearest.as_ref());
        let ranking = Ranking {
            query,
            statistics,
            shards: &shards,
            keywords: &keywords,
            nearest,
            unit,
            depth,
        };
        Ok(SearchResults { notes, ..page(search, &ranking)? })
    }

    /// The model, if it can help with this query now. Otherwise a note says why not.
    fn model_for(
        &self,
        is_english: bool,
        catalogs: &[Catalog<'_>],
        notes: &mut Vec<String>,
    ) -> Option<Arc<Model>> {
        let meaning = &self.0.shared.meaning;
        // A server answers at once, and downloads in the background.
        let model = match meaning.is_at_hand() || !self.wake_embedder() {
            true => meaning.model().map_err(|error| error.to_string()),
            false => Err(meaning
                .failure()
                .map_or("the model is still downloading".into(), |it| it.to_string())),
        };
        let model =
            model.and_then(|model| model.ok_or("no model is set".into())).and_then(|model| {
                let is_useful = is_english || model.is_multilingual();
                is_useful.then_some(model).ok_or("the model knows only English".into())
            });
        let model =
            model.inspect_err(|cause| notes.push(format!("Keyword search only: {cause}."))).ok()?;

        let missing =
            catalogs.iter().map(|it| fill::count_waiting(it.folder, &model, &it.snapshot));
        let missing: Vec<usize> = missing.collect();
        let can_finish = missing.iter().sum::<usize>() <= EMBEDDED_ON_DEMAND;
        let mut waiting = 0;
        for (Catalog { folder, snapshot, .. }, missing) in catalogs.iter().zip(missing) {
            let embed = || {
                let passages = fill::waiting(folder, &model, snapshot);
                fill::embed_batch(folder, &model, Urgency::Awaited, snapshot, &passages)
            };
            if missing > 0 && !((can_finish || missing <= OF_AN_EDIT) && embed().is_ok()) {
                waiting += missing;
            }
        }
        if waiting > 0 {
            let remedy = if self.wake_embedder() {
                "their vectors are made"
            } else {
                "`bookwheel index` has run"
            };
            notes.push(format!("{waiting} passages are found by keywords only, until {remedy}."));
        }
        Some(model)
    }
}
