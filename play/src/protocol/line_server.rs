//! Serves Boxbase's player over the line protocol.

use std::error::Error;
use std::io::{self, Read, Write};

use boxbase_notation::{LineError, Lines};
use serde_json::json;

use crate::bot::{Bot, Decision};

/// Answers each line of `input`, a position in any notation, with a line of JSON: a [`Decision`] or an error.
/// Returns how many lines got an error.
///
/// # Errors
/// If reading or writing fails.
pub fn serve_lines(mut bot: Bot, input: impl Read, mut output: impl Write) -> io::Result<u64> {
    let mut lines = Lines::new(input);
    let mut error_count = 0;
    while let Some(line) = lines.read_nonblank().transpose() {
        let decision = match line {
            Ok(text) => decide_from_text(&mut bot, &text),
            Err(error @ LineError::TooLong { .. }) => Err(error.into()),
            Err(error) => return Err(error.into()),
        };
        error_count += u64::from(decision.is_err());
        let reply = match decision {
            Ok(decision) => serde_json::to_string(&decision)?,
            Err(error) => json!({ "error": error.to_string() }).to_string(),
        };
        writeln!(output, "{reply}")?;
        output.flush()?;
    }
    Ok(error_count)
}

fn decide_from_text(bot: &mut Bot, text: &str) -> Result<Decision, Box<dyn Error>> {
    Ok(bot.decide(&boxbase_notation::read(text, None)?.game)?)
}
