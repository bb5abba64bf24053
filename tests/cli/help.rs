//! Tests `--help` and shell completions.

use crate::TestDirectory;

#[test]
fn every_help_shows_an_example() {
    let directory = TestDirectory::new();
    let overview = directory.run(&["--help"]).stdout;
    assert!(overview.contains("Example"));
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1);
    let commands: Vec<_> = listed
        .map_while(|line| line.split_whitespace().next())
        .filter(|&name| name != "help")
        .collect();
    assert!(commands.contains(&"query"));
    for command in commands {
        let help = directory.run(&[command, "--help"]).stdout;
        assert!(
            help.split_once("Example")
                .is_some_and(|(_, examples)| examples.contains("boxbase")),
            "{help}"
        );
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = TestDirectory::new().run(&["completions", shell]).stdout;
        assert!(script.contains("review"), "{shell}");
        assert!(script.contains("batch"), "{shell}");
    }
}
