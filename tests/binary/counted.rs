use std::hint::black_box;

#[inline(never)]
fn announce(text: &str) { black_box(text); }
#[inline(never)]
fn boil_water() { announce("the kettle is on"); black_box(1); }
#[inline(never)]
fn pour_tea() { announce("mind the spout"); black_box(2); }
#[inline(never)]
fn count_cups(cups: usize) { println!("{cups} cups are ready"); }

fn main() { boil_water(); pour_tea(); count_cups(black_box(4)); }
