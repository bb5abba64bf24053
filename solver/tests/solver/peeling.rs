//! Tests the rule that derives the value of any position from its quiet part.

use boxbase_solver::plain::PlainSweep;

#[test]
fn peeling_agrees_with_the_plain_sweep_on_every_state() {
    for root in ["3x3", "1x7", "2x4@-1", "2x3@-4", "2x3@-100"] {
        let sweep = PlainSweep::new(&root.parse().unwrap()).unwrap();
        for index in 0..sweep.state_count() {
            let (position, value) = sweep.get_state(index);
            let peeled = position.peel();
            assert_eq!(
                peeled.compute_value(sweep.get_value(&peeled.quiet).unwrap()),
                value,
                "{position}"
            );
        }
    }
}
