//! Seeded damage. `WAYBILL_FUZZ_RUNS` sets the number of seeds.

use fastrand::Rng;

pub fn seeds(usual: u64) -> impl Iterator<Item = (u64, Rng)> {
    let runs = std::env::var("WAYBILL_FUZZ_RUNS").map_or(usual, |runs| runs.parse().unwrap());
    (0..runs).map(|seed| (seed, Rng::with_seed(seed)))
}

/// Flips, cuts, repeats and inserts. `words` are what the format gives a meaning.
pub fn mutate(rng: &mut Rng, sample: &[u8], words: &[&[u8]]) -> Vec<u8> {
    let mut bytes = sample.to_vec();
    for _ in 0..rng.usize(1..6) {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + rng.usize(..40));
        let (replaced, with) = match rng.u8(..10) {
            0 => (start..bytes.len(), Vec::new()),
            1 | 2 => (start..end, Vec::new()),
            3 => (start..start, bytes[start..end].repeat(rng.usize(1..20))),
            4 | 5 => (start..end.min(start + 1), vec![rng.u8(..)]),
            _ => (start..start, rng.choice(words).unwrap().to_vec()),
        };
        bytes.splice(replaced, with);
    }
    bytes
}
