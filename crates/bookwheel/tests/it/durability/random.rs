//! Seeded runs against the model: of every kind of change, and of kills at any moment.

use std::time::{Duration, Instant};
use std::{fs, thread};

use fastrand::Rng;

use super::model::{Effect, Model};
use super::{Save, await_search, changes, files, search_agrees};
use crate::support::{Home, Session};

#[test]
fn random_changes_and_restarts_agree_with_the_model() {
    follow_model(1, 60);
}

#[test]
#[ignore = "bench/soak runs it"]
fn long_random_changes() {
    (2..12).for_each(|seed| follow_model(seed, 200));
    println!("model: 10 runs of 200 changes agree");
}

#[test]
fn random_kills_lose_nothing() {
    kill_at_random(20);
}

#[test]
#[ignore = "bench/soak runs it"]
fn long_random_kills() {
    let Kills { old, new, answered, mid_write } = kill_at_random(1000);
    println!(
        "kills: {old} left the old state, {new} the new unanswered, {answered} the new answered"
    );
    println!("  {mid_write} had left a temporary file or half a change for the next start");
    assert!(old > 0 && new > 0 && answered > 0 && mid_write > 0, "the kills missed a phase");
}

fn follow_model(seed: u64, steps: usize) {
    let (home, mut rng, mut model) = (Home::new(), Rng::with_seed(seed), Model::default());
    let mut session = home.serve();
    for step in 0..steps {
        let old_words = model.words();
        let is_outside = rng.u8(..4) == 0;
        let effect = if is_outside {
            let effect = model.random_outside_change(&mut rng);
            let running = rng.bool().then_some(session);
            carry_out(&home, &effect, Save::BOTH[step % 2]);
            session = running.unwrap_or_else(|| home.serve());
            effect
        } else {
            if rng.u8(..8) == 0 {
                session = home.serve();
            }
            let (call, effect, next) = model.random_call(&mut rng, &mut session);
            call.make(&mut session);
            model = next;
            effect
        };
        let context = format!("seed {seed}, step {step}: {effect:?}");
        assert_eq!(files(&home), model.files(), "{context}");
        let words = changed_words(old_words, model.words());
        if is_outside {
            await_search(&mut session, &model.files(), &words);
        }
        assert!(search_agrees(&mut session, &model.files(), &words), "{context}");
        if let Some((from, to)) = &effect.moved {
            let read = session.contents(&format!("doc://notes/{from}"));
            assert_eq!(read["uri"], format!("doc://notes/{to}"), "{context}");
        }
        model.assert_history(&mut session, effect.subject(), 2);
    }
    assert_ends_as(&model, &home, &mut session);
}

fn carry_out(home: &Home, effect: &Effect, save: Save) {
    match (&effect.moved, &effect.texts[0]) {
        (Some((from, to)), _) => fs::rename(home.note(from), home.note(to)).unwrap(),
        (None, (path, Some(text))) => save.write(home, path, text),
        (None, (path, None)) => fs::remove_file(home.note(path)).unwrap(),
    }
}

fn changed_words(old: Vec<String>, new: Vec<String>) -> Vec<String> {
    old.iter().chain(&new).filter(|it| old.contains(it) != new.contains(it)).cloned().collect()
}

fn assert_ends_as(model: &Model, home: &Home, session: &mut Session) {
    assert!(search_agrees(session, &model.files(), &model.words()));
    model.assert_whole_history(session);
    assert_eq!(changes(home).len(), model.changes);
}

#[derive(Default)]
struct Kills {
    old: usize,
    new: usize,
    answered: usize,
    mid_write: usize,
}

fn kill_at_random(kills: usize) -> Kills {
    let (home, mut rng, mut model) = (Home::new(), Rng::with_seed(1), Model::default());
    let (mut session, mut tally) = (home.serve(), Kills::default());
    let mut span = Duration::ZERO;
    for kill in 0..kills {
        // Now and then a change is let through, to learn how long one takes here.
        if kill % 10 == 0 {
            let (call, _, next) = model.random_call(&mut rng, &mut session);
            let began = Instant::now();
            call.make(&mut session);
            (span, model) = (began.elapsed(), next);
        }
        let (call, effect, next) = model.random_call(&mut rng, &mut session);
        let id = call.ask(&mut session);
        // The files are written first and indexed after, so early moments get more weight.
        thread::sleep(span.mul_f64(1.5 * rng.f64().powi(2)));
        session.child.kill().unwrap();
        let is_answered = session.answer(id).is_some();
        drop(session);

        let (as_killed, words) = (files(&home), [model.words(), next.words()].concat());
        session = home.serve();
        let (now, context) = (files(&home), format!("kill {kill}: {call:?}"));
        tally.mid_write += usize::from(as_killed != now);
        if is_answered || now != model.files() {
            assert_eq!(now, next.files(), "{context}");
            next.assert_history(&mut session, effect.subject(), 2);
            *(if is_answered { &mut tally.answered } else { &mut tally.new }) += 1;
            model = next;
        } else {
            tally.old += 1;
        }
        assert!(search_agrees(&mut session, &now, &words), "{context}");
    }
    assert_ends_as(&model, &home, &mut session);
    tally
}
