//! Small changes to a text, of the kinds that a wrong pass makes.

use std::ops::Range;

use fastrand::Rng;

use crate::{FIXTURES, read, reprint, samples};

const SCALARS: [&str; 10] = ["f32", "f64", "i1", "i8", "i32", "i64", "index", "ui8", "si32", "f8E4M3FN"];

/// The longest runs of bytes that start with `first` and go on with `rest`.
fn tokens(text: &str, first: impl Fn(u8) -> bool, rest: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    while let Some(skipped) = bytes[at..].iter().position(|&byte| first(byte)) {
        let start = at + skipped;
        at = start + 1 + bytes[start + 1..].iter().take_while(|&&byte| rest(byte)).count();
        found.push(start..at);
    }
    found
}

pub fn mutate(text: &str, rng: &mut Rng) -> String {
    let in_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    let names = |sigil: u8| tokens(text, |byte| byte == sigil, in_name);
    let lines = tokens(text, |byte| byte == b'\n', |byte| byte != b'\n');
    let another = |places: Vec<Range<usize>>, rng: &mut Rng| {
        let chosen = rng.choice(0..places.len())?;
        let near = rng.usize(chosen.saturating_sub(30)..places.len().min(chosen + 10));
        Some((places[chosen].clone(), text[places[near].clone()].to_owned()))
    };
    let edit = match rng.u8(..12) {
        0..4 => another(names(b'%'), rng),
        4 => another(names(b"^@#"[rng.usize(..3)]), rng),
        5 => {
            let scalar = SCALARS[rng.usize(..SCALARS.len())];
            let places =
                SCALARS.iter().flat_map(|name| text.match_indices(name).map(|(at, _)| at..at + name.len()));
            rng.choice(places.collect::<Vec<_>>()).map(|place| (place, scalar.to_owned()))
        }
        6 | 7 => {
            let numbers = tokens(text, |byte| byte.is_ascii_digit(), |byte| byte.is_ascii_digit());
            rng.choice(numbers)
                .map(|place| (place, ["0", "1", "2", "3", "-1", "?"][rng.usize(..6)].to_owned()))
        }
        8 => rng.choice(lines).map(|line| (line, String::new())),
        9 => rng.choice(lines.windows(2)).map(|pair| {
            (pair[0].start..pair[1].end, [&text[pair[1].clone()], &text[pair[0].clone()]].concat())
        }),
        10 => {
            // A type changes everywhere at once, so that the text still parses.
            let [old, new] = [(); 2].map(|()| SCALARS[rng.usize(..SCALARS.len())]);
            return text.replace(&format!(" {old}"), &format!(" {new}"));
        }
        _ => {
            let mut words =
                tokens(text, |byte| byte.is_ascii_lowercase(), |byte| in_name(byte) || byte == b'.');
            words.retain(|word| text[word.clone()].contains('.'));
            another(words, rng)
        }
    };
    edit.map_or_else(
        || text.to_owned(),
        |(place, new)| [&text[..place.start], &new, &text[place.end..]].concat(),
    )
}

#[test]
fn a_mutant_is_refused_or_prints_to_a_fixed_point() {
    let (mut rng, mut accepted, count) = (Rng::with_seed(1), 0, samples(3000));
    for turn in 0..count {
        let mutant = mutate(FIXTURES[turn % FIXTURES.len()], &mut rng);
        if read(&mutant).is_ok() {
            accepted += 1;
            reprint(&mutant);
        } else if let Ok(invalid) = affirun_ir::parse(&mutant) {
            assert!(read(&invalid.to_string()).is_err(), "printing fixes\n{mutant}");
        }
    }
    assert!((count / 10..count * 9 / 10).contains(&accepted), "{accepted} of {count}");
}

#[test]
fn a_text_that_is_cut_short_gets_an_error_inside_it() {
    for fixture in FIXTURES {
        for (end, _) in fixture.char_indices().step_by(7) {
            if let Err(error) = read(&fixture[..end]) {
                assert!(
                    (1..=fixture[..end].split('\n').count()).contains(&(error.position.line as usize)),
                    "{error}"
                );
            }
        }
    }
}
