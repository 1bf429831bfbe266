pub struct Rectangle { width: f64, height: f64 }

impl Rectangle {
    /// Makes a square table for the café.
    #[inline]
    pub fn from_side(side: f64) -> Self {
        Self { width: side, height: side }
    }

    pub fn is_square(&self) -> bool {
        let nearly_equal = |a: f64, b: f64| (a - b).abs() < 1e-9;
        nearly_equal(self.width, self.height)
    }
}

fn count_digits(number: u64) -> u32 {
    assert!(number > 0, "count_digits of zero");
    if number < 10 { 1 } else { 1 + count_digits(number / 10) }
}

fn main() { println!("{}", Rectangle::from_side(1.0).is_square()); }
