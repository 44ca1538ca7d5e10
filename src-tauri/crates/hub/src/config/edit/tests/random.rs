//! Seeded files in many spellings, each with one key changed.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{meaning, with_rule, with_setting};

const SEEDS: u64 = 400;

/// Spellings of the key `K`. Each `#` becomes a comment that occurs once in the file.
const SETTINGS: [&str; 12] = [
    "K = 'text'",
    "  K   =   \"te\\u0078t\"   #",
    "'K' = 1_000 #",
    "K = '''\ntwo\n  lines\n''' #",
    "K = ['a','b']",
    "K = [ #\n  'a', #\n  #\n  'b' #\n] #",
    "K = [\n    { A = 1 }, #\n    'a',\n]",
    "K = {A='a',B=2} #",
    "K = { A = { keyring = 'x' }, C.D = 1 }",
    "K = {\n  A = 'a', #\n  #\n  B = [1, 2], #\n}",
    "K.A = 'a' #\n#\nK.B = 2",
    "K = 1e3",
];

fn pick<T: Clone>(random: &mut Rng, all: &[T]) -> T {
    all[random.usize(..all.len())].clone()
}

fn numbered(pieces: Vec<String>) -> Vec<String> {
    let mut count = 0;
    let mut number = |part: &str| {
        count += 1;
        if part.ends_with('#') { format!("{part} remark {count}.") } else { part.to_owned() }
    };
    pieces.iter().map(|piece| piece.split_inclusive('#').map(&mut number).collect()).collect()
}

/// All before and after the piece at `changed` is as it was, and no comment is lost.
fn assert_kept(pieces: &[String], changed: usize, saved: &str, seed: u64) {
    let context = format!("seed {seed}:\n{}\nbecame\n{saved}", pieces.concat());
    assert!(saved.starts_with(&pieces[..changed].concat()), "{context}");
    assert!(saved.ends_with(&pieces[changed + 1..].concat()), "{context}");
    for comment in pieces[changed].lines().filter_map(|line| line.split_once('#')) {
        assert_eq!(saved.matches(comment.1).count(), 1, "{context}");
    }
}

#[test]
fn a_changed_setting_means_what_was_asked_and_the_rest_stays() {
    let values = [
        json!(null),
        json!("new # \"text\"\n"),
        json!([]),
        json!(["b"]),
        json!(["z", "a", "y", "b", "x"]),
        json!([{ "A": 2 }]),
        json!({}),
        json!({ "A": "a" }),
        json!({ "B": 3, "E": { "env": "X" } }),
    ];
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let mut pieces = vec!["#\n[sources.a] #\ntype = 'feed'\n".to_owned()];
        for key in 1..=4 {
            let above = pick(random, &["", "", "#\n", "\n#\n#\n"]);
            pieces.push(format!("{above}{}\n", pick(random, &SETTINGS).replace('K', &format!("k{key}"))));
        }
        pieces.push(pick(random, &["", "\n#\n", "\n#\n[sources.b]\ntype='feed'"]).to_owned());
        let (pieces, changed, value) = (numbered(pieces), random.usize(1..=4), pick(random, &values));
        let (file, key) = (pieces.concat(), format!("k{changed}"));

        let mut wanted = meaning(&file);
        assert_eq!(with_setting(&file, &key, wanted["sources"]["a"][&key].clone()), file, "seed {seed}");
        let saved = with_setting(&file, &key, value.clone());
        wanted["sources"]["a"][&key] = value;
        wanted["sources"]["a"].as_object_mut().unwrap().retain(|_, value| !value.is_null());
        assert_eq!(meaning(&saved), wanted, "seed {seed}:\n{saved}");
        assert_kept(&pieces, changed, &saved, seed);
    }
}

#[test]
fn a_rule_changes_in_one_key_however_it_is_written() {
    let keys: [(&str, &[&str], Value); 4] = [
        ("from", &["'s'", "[ 's' ]", "[\n  's', #\n  't',\n]"], json!(["s", "u"])),
        ("when", &["'title'", "\"\"\"\ntitle \\\n  and text\n\"\"\""], json!("url")),
        ("text", &["'{{ title }}'", "'''\n{{ title }}\n'''"], json!("{{ url }}")),
        ("to", &["'d'", "['d', #\n 'e']"], json!(["e", "f"])),
    ];
    for seed in 0..SEEDS {
        let random = &mut Rng::with_seed(seed);
        let (start, gaps, end) = match random.bool() {
            true => ("#\n[[rules]] #\nname = 'a'", ["\n", " #\n", "\n\n#\n"], " #\n\n[[rules]]\nname='b'\n"),
            false => ("rules = [ #\n  { name = 'a'", [", ", ",", ", #\n    "], " }, #\n  {name='b'} #\n]\n"),
        };
        let mut pieces = vec![start.to_owned()];
        for (key, spellings, _) in &keys {
            pieces.extend([format!("{}{key} = ", pick(random, &gaps)), pick(random, spellings).to_owned()]);
        }
        pieces.push(end.to_owned());
        let (pieces, changed) = (numbered(pieces), random.usize(..keys.len()));
        let (file, (key, _, value)) = (pieces.concat(), &keys[changed]);

        assert_eq!(with_rule(&file, |_| {}), file, "seed {seed}");
        let saved = with_rule(&file, |rule| rule[*key] = value.clone());
        assert_eq!(meaning(&saved)["rules"][0][*key], *value, "seed {seed}:\n{saved}");
        assert_kept(&pieces, 2 + 2 * changed, &saved, seed);
    }
}
