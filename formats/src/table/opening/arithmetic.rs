//! A binary arithmetic coder, which spends far less than one bit on a probable outcome.
//!
//! The encoder and the decoder implement one trait, so each model of the data is written once.

/// The denominator of a probability. Every numerator is above 0 and below this.
pub const PROBABILITY_SCALE: u32 = 1 << 16;

/// Encodes or decodes a sequence of bits. An encoder writes the value that it is given and returns
/// it. A decoder ignores that value, and returns the value that it reads.
pub trait Coder {
    /// Codes `bit`, which is true with `probability / PROBABILITY_SCALE`.
    fn code_bit(&mut self, bit: bool, probability: u32) -> bool;

    /// Codes `value`, which is uniformly distributed in `0..count`, by bisection.
    fn code_uniform(&mut self, value: u64, count: u64) -> u64 {
        let mut range = 0..count;
        while range.end - range.start > 1 {
            let size = range.end - range.start;
            let middle = range.start + size / 2;
            let probability = (size / 2 * u64::from(PROBABILITY_SCALE) / size) as u32;
            if self.code_bit(value < middle, probability) {
                range.end = middle;
            } else {
                range.start = middle;
            }
        }
        range.start
    }
}

/// The inclusive range of 32-bit codes that are consistent with the bits so far.
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const FULL: Self = Self {
        low: 0,
        high: u32::MAX,
    };

    /// Returns the highest code that means a true bit, which has this `probability`.
    #[inline(always)]
    fn compute_split(&self, probability: u32) -> u32 {
        let width = u64::from(self.high - self.low);
        self.low + (width * u64::from(probability) / u64::from(PROBABILITY_SCALE)) as u32
    }

    /// Keeps the side of `split` that means `bit`.
    #[inline(always)]
    fn select_side(&mut self, split: u32, bit: bool) {
        if bit {
            self.high = split
        } else {
            self.low = split + 1
        }
    }

    /// Shifts out and returns the top byte, if it is the same in every code of the interval.
    #[inline(always)]
    fn pop_common_byte(&mut self) -> Option<u8> {
        let byte = self.low >> 24;
        if byte != self.high >> 24 {
            return None;
        }
        self.low <<= 8;
        self.high = self.high << 8 | 0xFF;
        Some(byte as u8)
    }
}

/// Converts bits to the bytes of a page.
pub struct ArithmeticEncoder {
    interval: Interval,
    output: Vec<u8>,
}

impl ArithmeticEncoder {
    pub fn new() -> Self {
        Self {
            interval: Interval::FULL,
            output: Vec::new(),
        }
    }

    /// Returns the encoded bytes.
    pub fn finish(mut self) -> Vec<u8> {
        // A decoder pads its input with zeros, which makes this byte a code inside the interval.
        self.output.push((self.interval.low >> 24) as u8 + 1);
        self.output
    }
}

impl Coder for ArithmeticEncoder {
    #[inline(always)]
    fn code_bit(&mut self, bit: bool, probability: u32) -> bool {
        self.interval
            .select_side(self.interval.compute_split(probability), bit);
        while let Some(byte) = self.interval.pop_common_byte() {
            self.output.push(byte);
        }
        bit
    }
}

/// Converts the bytes of a page to bits.
pub struct ArithmeticDecoder {
    interval: Interval,
    /// The current four bytes of the input.
    code: u32,
    input: std::vec::IntoIter<u8>,
}

impl ArithmeticDecoder {
    pub fn new(bytes: Vec<u8>) -> Self {
        let mut input = bytes.into_iter();
        let code = u32::from_be_bytes(std::array::from_fn(|_| input.next().unwrap_or(0)));
        Self {
            interval: Interval::FULL,
            code,
            input,
        }
    }
}

impl Coder for ArithmeticDecoder {
    #[inline(always)]
    fn code_bit(&mut self, _: bool, probability: u32) -> bool {
        let split = self.interval.compute_split(probability);
        let bit = self.code <= split;
        self.interval.select_side(split, bit);
        while self.interval.pop_common_byte().is_some() {
            self.code = self.code << 8 | u32::from(self.input.next().unwrap_or(0));
        }
        bit
    }
}

/// An adaptive model that codes small integers in unary.
#[derive(Clone, Copy, Default)]
pub struct UnaryModel {
    counts: [DigitCounts; Self::DIGIT_COUNT],
}

/// The statistics of one unary digit.
#[derive(Clone, Copy, Default)]
struct DigitCounts {
    /// The number of values that reached the digit.
    reached: u32,
    /// The number of values that ended at the digit.
    ended: u32,
}

impl UnaryModel {
    /// The number of digits with their own statistics. Later digits share those of the last.
    const DIGIT_COUNT: usize = 16;

    /// Codes `value`, which is at most `max_value`, and updates the statistics.
    pub fn code_value(&mut self, coder: &mut impl Coder, value: usize, max_value: usize) -> usize {
        for digit in 0..max_value {
            let counts = &mut self.counts[digit.min(Self::DIGIT_COUNT - 1)];
            let probability = u64::from(PROBABILITY_SCALE) * u64::from(2 * counts.ended + 1)
                / u64::from(2 * counts.reached + 2);
            let is_last = coder.code_bit(digit == value, (probability as u32).max(1));
            counts.reached += 1;
            counts.ended += u32::from(is_last);
            if is_last {
                return digit;
            }
        }
        max_value
    }
}
