//! Reads each input as a graph and searches it. Nothing may panic, and the result must equal the plain
//! sweep's.
//!
//! ```sh
//! mkdir -p fuzz/corpus/coins
//! cargo fuzz run --sanitizer none coins fuzz/corpus/coins fuzz/seeds/coins -- -max_total_time=600 -rss_limit_mb=1024
//! ```

#![no_main]

use boxbase_notation::read_coins;
use boxbase_query::Budget;
use boxbase_solver::plain;
use boxbase_theory::{compute_graph_nimstring, solve_coins};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let graph = match read_coins(&String::from_utf8_lossy(bytes)) {
        Ok(named) => named.graph,
        Err(error) => {
            assert!(error.to_string().len() < 1_000);
            assert!(!error.to_string().contains(char::is_control));
            return;
        }
    };
    let budget = Budget {
        seconds: 0.001,
        memory: 64 << 20,
    };
    let _ = compute_graph_nimstring(&graph, budget);
    let answer = solve_coins(&graph, budget);
    if let Some(values) = (graph.strings().len() <= 14)
        .then(|| plain::sweep_graph(&graph))
        .flatten()
    {
        assert_eq!(
            answer.expect("a small graph is within reach").value.0,
            i16::from(values[values.len() - 1])
        );
    }
});
