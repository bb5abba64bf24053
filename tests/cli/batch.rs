//! Tests `query --batch`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ExitStatus, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::{BOXBASE, TestDirectory};

const BATCH: [&str; 3] = ["query", "--batch", "-"];

#[test]
fn each_line_matches_a_single_query() {
    let directory = TestDirectory::new();
    let positions = [
        "2x2/0,1,2",
        "nonsense",
        "2x2",
        "12x12",
        "12x12/0",
        "1x1:1111",
        "2x2@-1/0",
        "2x2/0,0",
        "2x2",
    ];
    let run = directory.run_with_input(&BATCH, positions.join("\n"));
    assert_eq!(
        run.parse_json_lines(),
        positions.map(|position| directory.run(&["query", position, "--json"]).parse_json())
    );
    assert!(!run.succeeded, "{run:?}");
    assert!(run.stderr.contains("4 of 9 positions"), "{run:?}");
}

#[test]
fn comments_are_skipped_but_the_end_of_a_link_is_not() {
    let directory = TestDirectory::new();
    let expected = directory.run_with_input(&BATCH, "1x2/0\n#2,b5b3a4\n");
    assert_eq!(expected.parse_json_lines().len(), 2);
    let text = "# title\n1x2/0\n  #1x1\n// note\n#2,b5b3a4\n#";
    let output = directory.run_with_input(&BATCH, text);
    assert!(output.succeeded, "{output:?}");
    assert_eq!(output.stdout, expected.stdout);
}

#[test]
fn line_endings_and_blank_lines_are_ignored() {
    let directory = TestDirectory::new();
    let clean = directory.run_with_input(&BATCH, "1x2/0\n1x1\n");
    assert!(clean.succeeded);
    assert!(clean.parse_json_lines().len() == 2);
    for text in [
        "\u{feff}1x2/0\r\n1x1\r\n",
        "1x2/0\r1X1",
        "\u{feff}\n 1x2/0 \n\t\n\n1x1\n\n",
    ] {
        directory.write_file("positions.txt", text);
        assert_eq!(
            directory.run(&["query", "--batch", "positions.txt"]).stdout,
            clean.stdout,
            "{text:?}"
        );
    }
}

#[test]
fn many_chunks_keep_their_order() {
    let positions: Vec<_> = (0..10_000)
        .map(|index| format!("2x2:{:012b}", index * 2_741 % 4_096))
        .collect();
    let answers = TestDirectory::new()
        .run_with_input(&BATCH, positions.join("\n"))
        .parse_json_lines();
    assert!(
        answers
            .iter()
            .map(|answer| answer["position"].as_str().unwrap())
            .eq(&positions)
    );
}

#[test]
fn an_oversized_or_non_utf8_line_fails_without_ending_the_batch() {
    let pad_line = |length: usize| [b"1x1".as_slice(), &b" ".repeat(length - 3), b"\n"].concat();
    let input = [
        pad_line(1 << 20),
        pad_line((1 << 20) + 1),
        b"\xff\n".to_vec(),
        pad_line(3),
    ]
    .concat();
    let answers = TestDirectory::new()
        .run_with_input(&BATCH, input)
        .parse_json_lines();
    assert_eq!(
        answers
            .iter()
            .map(|answer| answer["error"].is_null())
            .collect::<Vec<_>>(),
        [true, false, false, true]
    );
}

/// A running `query --batch -` with an open standard input.
struct BatchProcess {
    child: Child,
    answers: mpsc::Receiver<String>,
}

impl BatchProcess {
    fn spawn(directory: &TestDirectory, options: &[&str]) -> Self {
        let mut command = directory.create_command(BOXBASE);
        let mut child = command
            .args(BATCH)
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            output
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Self { child, answers }
    }

    fn send_query(&mut self, text: &str) -> String {
        self.child
            .stdin
            .as_mut()
            .unwrap()
            .write_all(text.as_bytes())
            .unwrap();
        self.answers.recv_timeout(Duration::from_secs(300)).unwrap()
    }

    fn close(mut self) -> ExitStatus {
        drop(self.child.stdin.take());
        self.child.wait().unwrap()
    }
}

#[test]
fn a_program_can_wait_for_each_answer() {
    let directory = TestDirectory::new();
    let mut process = BatchProcess::spawn(&directory, &[]);
    for (sent, expected) in [
        ("1x1\n", "1x1:0000"),
        ("1x1/0\r\n\n1x", "1x1:1000"),
        ("2\n", "1x2:0000000"),
    ] {
        assert!(process.send_query(sent).contains(expected));
    }
    assert!(process.close().success());
}

#[test]
fn a_running_batch_detects_a_new_table_and_solves_after_its_truncation() {
    let directory = TestDirectory::new();
    let mut process = BatchProcess::spawn(&directory, &[]);
    assert!(process.send_query("1x1\n").contains("solved"));
    assert!(directory.run(&["build", "3x3"]).succeeded);
    assert!(
        process
            .send_query("3x3\n")
            .contains(r#""source":"3x3.bbt""#)
    );
    directory.write_file("tables/3x3.bbt", "");
    let reply = process.send_query("3x3/0,5,13,20\n");
    assert!(reply.contains(r#""value":-3,"best""#), "{reply}");
    assert!(reply.contains(r#""source":"solved""#), "{reply}");
    assert!(process.close().success());
}

#[test]
#[cfg(target_os = "linux")]
fn solves_stay_within_the_memory_cap() {
    let directory = TestDirectory::new();
    let mut process = BatchProcess::spawn(&directory, &["--memory", "100MiB"]);
    for penalty in 1..=12 {
        let reply = process.send_query(&format!(
            "4x4@-{penalty}/0,7,{}\n",
            ["13,31", "13,31,22"][penalty % 2]
        ));
        assert!(reply.contains("solved"), "{reply}");
    }
    let peak = crate::memory::read_peak_memory(&process.child).unwrap();
    assert!((40 << 20..100 << 20).contains(&peak), "{peak} bytes");
    assert!(process.close().success());
}

#[test]
fn a_file_in_utf16_is_read() {
    let directory = TestDirectory::new();
    let utf16: Vec<_> = "\u{feff}1x2/0\r\n1x1\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    directory.write_file("positions.txt", utf16);
    let clean = directory.run_with_input(&BATCH, "1x2/0\n1x1\n");
    assert_eq!(
        directory.run(&["query", "--batch", "positions.txt"]).stdout,
        clean.stdout
    );
}

#[test]
fn best_lines_stay_with_their_positions_among_errors() {
    let directory = TestDirectory::new();
    let positions = ["12x12", "1x2/0", "nonsense", "2x2/3"];
    let run = directory.run_with_input(&["query", "--batch", "-", "--line"], positions.join("\n"));
    assert_eq!(
        run.parse_json_lines(),
        positions.map(|text| directory
            .run(&["query", text, "--json", "--line"])
            .parse_json())
    );
    assert_eq!(
        run.parse_json_lines()[3]["best_line"]
            .as_array()
            .unwrap()
            .len(),
        11
    );
}

#[test]
fn a_closed_pipe_ends_the_batch_without_an_error() {
    let directory = TestDirectory::new();
    directory.write_file("positions.txt", "2x2\n".repeat(5_000));
    let mut command = directory.create_command(BOXBASE);
    command
        .args(["query", "--batch", "positions.txt"])
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert!(output.stderr.is_empty(), "{output:?}");
}
