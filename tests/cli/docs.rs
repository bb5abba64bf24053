//! Runs every `console` block of the README and the docs, in a POSIX shell.
//!
//! A line that starts with `$ ` is a command, and `> ` lines right after it continue it. The lines
//! up to the next command are its output, in which `...` matches any text. A command must fail if
//! that output has a line that starts with one of [`FAILURE_PREFIXES`], and must succeed otherwise.
//!
//! The commands of one page share a working directory, which has its own tables and links to
//! `data/` and `examples/`. They use pipes and here-documents, which `trycmd` cannot run.

use std::path::Path;
use std::{env, fs};

use crate::{BOXBASE, CommandOutput, TestDirectory, get_repository_root};

const FAILURE_PREFIXES: [&str; 3] = ["error:", "Failed:", r#"{"passed":false"#];

struct Example {
    command: String,
    expected_output: String,
}

fn parse_examples(page: &str) -> Vec<Example> {
    let mut examples = Vec::new();
    for block in page.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| !line.starts_with("```")) {
            if let Some(command) = line.strip_prefix("$ ") {
                examples.push(Example {
                    command: command.to_owned(),
                    expected_output: String::new(),
                });
                continue;
            }
            let example = examples
                .last_mut()
                .expect("a console block starts with a command");
            if example.expected_output.is_empty()
                && let Some(continuation) = line.strip_prefix('>')
            {
                let continuation = continuation.strip_prefix(' ').unwrap_or(continuation);
                example.command.extend(["\n", continuation]);
            } else {
                example.expected_output.extend([line, "\n"]);
            }
        }
    }
    examples
}

fn trim_line_ends(text: &str) -> String {
    let lines: Vec<_> = text.trim_end().lines().map(str::trim_end).collect();
    lines.join("\n")
}

fn matches_pattern(pattern: &str, output: &str) -> bool {
    let output = trim_line_ends(output);
    // A wildcard on a line of its own may also match no lines.
    let pattern = trim_line_ends(pattern).replace("\n...\n", "...\n");
    let Some((prefix, pattern)) = pattern.split_once("...") else {
        return output == pattern;
    };
    let (infixes, suffix) = pattern.rsplit_once("...").unwrap_or(("", pattern));
    let remainder = output.strip_prefix(prefix).and_then(|remainder| {
        let mut infixes = infixes.split("...");
        infixes.try_fold(remainder, |remainder, infix| {
            Some(remainder.split_once(infix)?.1)
        })
    });
    remainder.is_some_and(|remainder| remainder.ends_with(suffix))
}

impl Example {
    fn is_expected_to_fail(&self) -> bool {
        let mut lines = self.expected_output.lines();
        lines.any(|line| {
            FAILURE_PREFIXES
                .iter()
                .any(|prefix| line.starts_with(prefix))
        })
    }

    /// An example may leave out all of its output, or only standard error.
    fn matches_output(&self, output: &CommandOutput) -> bool {
        let CommandOutput { stdout, stderr, .. } = output;
        let texts = [
            stdout.clone(),
            format!("{stdout}{stderr}"),
            format!("{stderr}{stdout}"),
        ];
        let is_text_expected = self.expected_output.trim().is_empty()
            || texts
                .iter()
                .any(|text| matches_pattern(&self.expected_output, text));
        is_text_expected && output.succeeded != self.is_expected_to_fail()
    }
}

/// Runs the examples of `page` in order, and returns a message for each that differs.
fn run_examples(page: &Path, examples: &[Example]) -> Vec<String> {
    let directory = TestDirectory::new();
    for name in ["data", "examples"] {
        let link = directory.0.path().join(name);
        std::os::unix::fs::symlink(get_repository_root().join(name), link).unwrap();
    }
    let binary_directory = Path::new(BOXBASE).parent().unwrap();
    let path = format!(
        "{}:{}",
        binary_directory.display(),
        env::var("PATH").unwrap()
    );
    let mut failures = Vec::new();
    for example in examples {
        let mut shell = directory.create_command("sh");
        shell.args(["-c", &example.command]).env("PATH", &path);
        let output = CommandOutput::from(shell.output().unwrap());
        if !example.matches_output(&output) {
            failures.push(format!(
                "{}: $ {}\nexpected:\n{}actual (succeeded: {}):\n{}{}",
                page.display(),
                example.command,
                example.expected_output,
                output.succeeded,
                output.stdout,
                output.stderr
            ));
        }
    }
    failures
}

fn needs_python(examples: &[Example]) -> bool {
    examples
        .iter()
        .any(|example| example.command.contains("python"))
}

fn check_pages(is_selected: fn(&[Example]) -> bool) {
    let directories = [
        get_repository_root().to_owned(),
        get_repository_root().join("docs"),
    ];
    let entries = directories
        .into_iter()
        .flat_map(|directory| fs::read_dir(directory).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let mut example_count = 0;
    let mut failures = Vec::new();
    for page in paths.filter(|path| path.extension().is_some_and(|extension| extension == "md")) {
        let examples = parse_examples(&fs::read_to_string(&page).unwrap());
        if is_selected(&examples) {
            example_count += examples.len();
            failures.extend(run_examples(&page, &examples));
        }
    }
    assert!(example_count > 0);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn examples_match_their_documented_output() {
    check_pages(|examples| !needs_python(examples));
}

#[test]
#[ignore = "needs Python"]
fn python_examples_match_their_documented_output() {
    check_pages(needs_python);
}

#[test]
fn only_wildcards_match_different_text() {
    assert!(matches_pattern("a\n...\nd", "a\nb\nc\nd\n"));
    assert!(matches_pattern("a\n...\nd", "a\nd"));
    assert!(matches_pattern("in ... s", "in 2 s"));
    assert!(!matches_pattern("a", "a\nb"));
    assert!(!matches_pattern("a...c", "ab"));
    assert!(!matches_pattern("a...b...b", "ab"));
}

#[test]
fn an_unexpected_exit_status_fails_an_example() {
    let page = "```console\n$ echo a; false\na\n$ echo 'error: b'\nerror: b\n$ echo c\nc\n```";
    let failures = run_examples(Path::new("page.md"), &parse_examples(page));
    assert_eq!(failures.len(), 2, "{failures:?}");
}
