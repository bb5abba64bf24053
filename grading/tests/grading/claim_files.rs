//! Tests of the claims reader: formats, decorations, limits and error messages.

use boxbase_grading::{Claims, Rules, grade};

use crate::{CLAIMS_CSV, TABLEBASE, assert_contains, grade_text};

#[test]
fn encodings_separators_and_layouts_give_the_same_report() {
    let utf16 = format!("\u{feff}{CLAIMS_CSV}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        &CLAIMS_CSV.replace('\n', "\r\n"),
        &CLAIMS_CSV.replace('\n', "\r"),
        &CLAIMS_CSV.replace('\n', "\n,,\n\n"),
        &CLAIMS_CSV.to_uppercase(),
        CLAIMS_CSV.trim_end(),
        &format!(
            "\u{feff}Position and value of my solver,,\n\"Run 7\nfinal\"\n\n{CLAIMS_CSV}# done\nposition,value,move\n"
        ),
        "sep=;\nPosition;Value;Move\n2x2/0,2,7,11;2,0;6\n1x1:1100;−1;3\n1x2;+2;0\n1x1:1110;;3\n",
        ",move,note,position,value\n0,6.0,\"a \"\"b\"\",\n\nc\",\"2x2/0,2,7,11\",2.0\n1,3.0,,1x1:1100,-1.0\n2,0.0,,1x2,2.0\n3,3.0,,1x1:1110,",
        "\"position\"\t\"value\"\t\"move\"\n2x2/0,2,7,11\t\"2\"\tv 0 0\n 1x1:1100 \t-1\tV(0,1)\n1x2\t2\th(0,0)\n1x1:1110\tNA\t3",
        r#"{"position":"2x2\/0,2,7,11","value":2.0,"move":6,"nodes":[1,{}]}

           {"Position":"1x1:1100","Value":"-1","Move":3.0}
           {"position":"1x2","value":2,"move":"h 0 0"}
           {"position":"1x1:1110","value":null,"move":3}"#,
    ];
    let latin1 = [b"R\xe9sultats\n", CLAIMS_CSV.as_bytes()].concat();
    for file in texts.map(Vec::from).into_iter().chain([utf16, latin1]) {
        let by_open_lines = grade_text(&file)
            .map(|report| report.by_open_lines)
            .map_err(|error| error.to_string());
        assert_eq!(
            by_open_lines,
            Ok(grade_text(CLAIMS_CSV).unwrap().by_open_lines),
            "{}",
            file.escape_ascii()
        );
    }
}

const CLAIM_OBJECTS: [&str; 4] = [
    r#"{"position": "2x2/0,2,7,11", "value": 2, "move": 6, "note": {"text": "}\" #\\"}}"#,
    r#"{"position": "1x1:1100", "value": -1, "move": 3}"#,
    r#"{"position": "1x2", "value": 2, "move": 0}"#,
    r#"{"position": "1x1:1110", "move": 3}"#,
];

#[track_caller]
fn assert_equivalent_to_csv(file: &str) {
    let report = grade_text(file).unwrap_or_else(|error| panic!("{error} in:\n{file}"));
    let expected = grade_text(CLAIMS_CSV).unwrap();
    assert_eq!(report.by_open_lines, expected.by_open_lines, "{file}");
}

#[test]
fn code_fences_and_the_prose_around_them_are_skipped() {
    for content in [CLAIMS_CSV.trim_end(), &CLAIM_OBJECTS.join("\n")] {
        let (head, last_row) = content.rsplit_once('\n').unwrap();
        for file in [
            format!("```\n{content}\n```"),
            format!("~~~~ text\n{content}\n~~~~\n"),
            format!("Results:\n\n```csv\n{content}\n```\n\"Done, {{as you asked\n"),
            format!("```\n{head}\n```\nOne more:\n```json\n{last_row}\n```"),
            format!("```\n{head}\n```\n{last_row}"),
        ] {
            assert_equivalent_to_csv(&file);
        }
    }
}

#[test]
fn comments_are_skipped_in_csv_and_json() {
    for content in [CLAIMS_CSV, &CLAIM_OBJECTS.join("\n")] {
        for comment in [
            "# a note",
            "  #indented",
            "#1x1,5,0",
            "#note,\"with an open quote",
            "\"# saved by a spreadsheet, in quotes\",,",
            "# move, position",
            r#"# {"position": "1x1", "value": 5}"#,
        ] {
            assert_equivalent_to_csv(&content.replace('\n', &format!("\n{comment}\n")));
        }
    }
    assert_equivalent_to_csv(&format!("# move, position\n{CLAIMS_CSV}"));
}

#[test]
fn a_row_label_that_starts_with_a_hash_is_not_a_comment() {
    let report = grade_text("id,position,value\n#1,1x1,5\n#note\n# 2,1x1,5\n").unwrap();
    assert_eq!([report.overall.total, report.overall.wrong], [1, 1]);
}

#[test]
fn json_arrays_and_markdown_tables_are_accepted() {
    let indented = CLAIM_OBJECTS.map(|object| object.replace(", ", ",\n  "));
    for file in [
        &format!("[{}]", CLAIM_OBJECTS.join(",")),
        &format!("[\n{}\n]\n", indented.join(",\n")),
        &(CLAIM_OBJECTS.join(", # a note\n") + ","),
        "| position | value | move |\n|---|--:|:--|\n| 2x2/0,2,7,11 | 2 | 6 |\n|1x1:1100|-1|3|\n|1x2|2|0|\n|1x1:1110||3|",
    ] {
        assert_equivalent_to_csv(file);
    }
}

#[test]
fn a_repeated_header_may_reorder_the_columns() {
    assert_equivalent_to_csv(&CLAIMS_CSV.replace(
        "1x2,2,0\n1x1:1110,,3",
        "position,move,value\n1x2,0,2\n1x1:1110,3,",
    ));
}

#[test]
fn bad_files_are_refused_with_the_line_and_the_cause() {
    for (file, message) in [
        ("", "no CSV header"),
        ("1x1,-1\n", "no CSV header"),
        ("```\nposition,value\n1x1,lost\n```", "line 3: the value"),
        ("position,value\n1x1,-1\nTotal,-1\n", "line 3: "),
        (
            "[\n{\"position\":\"1x1\",\n\"value\":\"x\"}]",
            "line 2: the value",
        ),
        ("[\n7\n]", "line 2: expected a JSON object"),
        ("position,value\n", "no position to grade"),
        ("position,value,Value\n", "line 1: the header names"),
        (
            "position,value\r\n\r\n1x1,-1\r\n1x1:11,0\r\n",
            "line 4: 1x1 has 4 lines",
        ),
        (
            "position,value\n1x1,lost\n",
            "line 2: the value \"lost\" is no number",
        ),
        ("position,result\n1x1,3\n", "line 2: the result \"3\""),
        ("position,move\n1x1,1.5\n", "line 2: the move \"1.5\""),
        ("position,move\n1x1,é\n", "line 2: the move \"é\""),
        ("position,value\n2x2/0,2,7,2\n", "line 2: more cells"),
        (
            "position,value,note\n1x1,-1,\"oops\n1x1,5,\n",
            "line 2: a quote opens",
        ),
        (
            "{\"position\":\"1x1\",\"value\":-1}\n{\"position\":",
            "line 2: expected a JSON object",
        ),
        ("{\"value\":1}", "line 1: the position is missing"),
    ] {
        let error = grade_text(file).unwrap_err().to_string();
        assert!(error.contains(message), "{file:?}: {error}");
    }
}

#[test]
fn limits_apply_at_their_exact_boundaries() {
    let grade_with_line_length = |length: usize| {
        grade_text(format!(
            "position,value,note\n1x1,-1,{}\n",
            "x".repeat(length - 7)
        ))
    };
    assert!(grade_with_line_length(1 << 20).unwrap().passed);
    assert!(
        grade_with_line_length((1 << 20) + 1)
            .unwrap_err()
            .to_string()
            .contains("line 2 is longer")
    );
    let grade_with_title = |lines| grade_text("title\n".repeat(lines) + CLAIMS_CSV);
    assert!(grade_with_title(100).is_ok());
    assert!(grade_with_title(101).is_err());
}

#[test]
fn positions_are_read_in_any_notation() {
    assert!(
        grade_text("position;value\n2x2/P1(h,0,0);-2\n2x2-swedish;-4\n")
            .unwrap()
            .passed
    );
}

#[test]
fn a_numbering_applies_to_digits_moves_and_policies() {
    // With vertical lines first, the middle line of 1x2 is 1, and the right one is 2.
    let file = "position;value;move;policy\n1x2:1001111;2;1;\n1x2/0,3,4,5,6;2;;[0,9,1,0,0,0,0]\n1x2:1001111;2;v 0 1;\n";
    for numbering in ["vertical-first", "4 5 6 0 1 2 3"] {
        let claims = Claims::new(file.as_bytes())
            .unwrap()
            .with_numbering(numbering.parse().unwrap());
        assert!(grade(&TABLEBASE, claims, Rules::default()).unwrap().passed);
    }
    assert!(!grade_text(file).unwrap().passed);
}

#[test]
fn control_characters_of_a_file_stay_out_of_messages() {
    let error = grade_text("position,value\n1x1,\x1b[2J\n")
        .unwrap_err()
        .to_string();
    let report = grade_text("position,value,\x1b[2J\n1x1,-1,\n")
        .unwrap()
        .to_string();
    for text in [error, report] {
        assert_contains(&text, "[2J");
        assert!(!text.contains('\x1b'), "{text:?}");
    }
}
