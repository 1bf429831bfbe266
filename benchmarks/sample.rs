// A small program that is mostly its library: it counts the words of files, a thread for each.
use std::collections::HashMap;
use std::{env, fs, io, thread};

fn tally(path: &str) -> io::Result<Vec<(String, usize)>> {
    let mut times = HashMap::new();
    for word in fs::read_to_string(path)?.split_whitespace() {
        *times.entry(word.to_lowercase()).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = times.into_iter().collect();
    counts.sort_by(|a, b| b.1.cmp(&a.1));
    Ok(counts)
}

fn main() -> io::Result<()> {
    let jobs: Vec<_> = env::args().skip(1).map(|path| thread::spawn(move || tally(&path))).collect();
    for job in jobs {
        for (word, times) in job.join().unwrap()? {
            println!("{times:8} {word}");
        }
    }
    Ok(())
}
