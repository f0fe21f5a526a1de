//! Changes to a text that often keep it well formed.

use fastrand::Rng;

/// Numbers at the edges of the types and of the limits.
const NUMBERS: &str = "0 1 2 -1 64 65 100 101 255 256 4000001 2147483648 4294967295 4294967296 \
    999999999999 9223372036854775807 -9223372036854775808 18446744073709551615 \
    18446744073709551616 0.5 1e-320 1e308 nan inf";
/// No `/` or `.` is among them, so that a damaged path stays in its folder.
const MARKS: [&str; 20] = [
    "é", "İ", "\u{feff}", "\u{a0}", "\0", "\r", "\n", "\t", " ", "\"", "'", "#", "%", ":", ",",
    "=", "[", "]", "(", "-",
];

pub fn pick<T: Copy>(random: &mut Rng, items: &[T]) -> T {
    items[random.usize(..items.len())]
}

/// Words, and the single characters between them.
fn tokens(text: &str) -> Vec<&str> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    for (at, mark) in text.match_indices(|c: char| !c.is_alphanumeric() && c != '_') {
        tokens.extend([&text[start..at], mark]);
        start = at + mark.len();
    }
    tokens.push(&text[start..]);
    tokens.retain(|token| !token.is_empty());
    tokens
}

fn change_lines(random: &mut Rng, text: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let [from, to] = [(); 2].map(|()| random.usize(..lines.len()));
    match random.u8(..4) {
        0 => drop(lines.remove(from)),
        1 => lines.insert(to, lines[from]),
        2 => lines.insert(from, lines[from]),
        _ => lines.swap(from, from.saturating_sub(1)),
    }
    lines.concat()
}

fn change_word(random: &mut Rng, text: &str, additions: &[&str]) -> String {
    let mut tokens = tokens(text);
    let starts = |at: usize, test: fn(char) -> bool| tokens[at].starts_with(test);
    let words = (0..tokens.len()).filter(|&at| starts(at, char::is_alphanumeric));
    let words: Vec<usize> = words.collect();
    let Some(&at) = random.choice(&words) else {
        return text.to_owned();
    };
    let kind = |at: usize| {
        let before = at.checked_sub(1).map(|before| tokens[before]);
        let shape = [char::is_numeric, char::is_uppercase].map(|test| starts(at, test));
        (before, shape, tokens.get(at + 1))
    };
    let alike = words.iter().filter(|&&other| kind(other) == kind(at));
    let alike: Vec<&str> = alike.map(|&other| tokens[other]).collect();
    let numbers: Vec<&str> = NUMBERS.split(' ').collect();
    match random.u8(..3) {
        0 if starts(at, char::is_numeric) => tokens[at] = pick(random, &numbers),
        1 if !additions.is_empty() => tokens.insert(at + 1, pick(random, additions)),
        _ => tokens[at] = pick(random, &alike),
    }
    tokens.concat()
}

fn change_character(random: &mut Rng, text: &str) -> String {
    let at = text.floor_char_boundary(random.usize(..text.len()));
    let (before, after) = text.split_at(at);
    match random.u8(..5) {
        0 => before.to_owned(),
        1 => before.chars().chain(after.chars().skip(1)).collect(),
        _ => [before, pick(random, &MARKS), after].concat(),
    }
}

/// The text with one change, which may put one of the format's `additions` after a word.
pub fn once(random: &mut Rng, text: &str, additions: &[&str]) -> String {
    match random.u8(..8) {
        _ if text.is_empty() => String::new(),
        0 => change_character(random, text),
        1 | 2 => change_lines(random, text),
        _ => change_word(random, text, additions),
    }
}

/// The text with one to three changes.
pub fn lightly(random: &mut Rng, text: &str, additions: &[&str]) -> String {
    (0..random.u8(1..=3)).fold(text.to_owned(), |text, _| once(random, &text, additions))
}

/// The text with many changes that each leave it readable, and sometimes with a last that may not.
pub fn deeply(
    random: &mut Rng,
    text: &str,
    additions: &[&str],
    is_readable: impl Fn(&str) -> bool,
) -> String {
    let mut text = text.to_owned();
    for _ in 0..random.u8(..40) {
        let changed = once(random, &text, additions);
        match std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| is_readable(&changed))) {
            Ok(true) => text = changed,
            Ok(false) => {}
            // The property meets the same panic, and reports it with the text.
            Err(_) => return changed,
        }
    }
    match random.u8(..4) {
        0 => once(random, &text, additions),
        _ => text,
    }
}
