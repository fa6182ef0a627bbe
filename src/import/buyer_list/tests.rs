use super::*;
use crate::spreadsheet::guard_cell;

const LIMITS: ListLimits = ListLimits {
    max_bytes: 1 << 20,
    max_buyer_count: 100,
};

fn parse_ids(text: &str, heading: Option<&str>) -> Vec<String> {
    let sheet = parse_buyer_list(text.as_bytes(), heading, LIMITS).unwrap();
    sheet.buyers.iter().map(Buyer::to_string).collect()
}

fn parse_warnings(text: &str, heading: Option<&str>) -> Vec<String> {
    parse_buyer_list(text.as_bytes(), heading, LIMITS)
        .unwrap()
        .warnings
}

fn parse_error(text: &str) -> String {
    parse_buyer_list(text.as_bytes(), None, LIMITS)
        .unwrap_err()
        .to_string()
}

#[test]
fn lists_and_spreadsheets_give_the_same_buyers() {
    for text in [
        "007\n张伟\n",
        "\r\n 007 \r\n\r\n\"张伟\"",
        "buyer\n007\n张伟\n",
        "Email\n007\n\n张伟 \n",
        "Name;E-Mail Address\nBond;007\nZhang;张伟\n",
        "Suspects;\n;\nnote;Buyer ID\nfast, too fast;007\n;张伟\n",
        "id,buyer\n1,'007\n2,张伟\n",
    ] {
        assert_eq!(parse_ids(text, None), ["007", "张伟"], "{text:?}");
    }
}

#[test]
fn unedited_export_gives_exact_ids() {
    let ids = [
        " ann",
        "ann ",
        "ann",
        "x;=1",
        "'",
        "1.5E+7",
        "A <a@b.example>",
    ];
    let lines = ids.map(|id| format!("1,{}\n", guard_cell(id))).concat();
    assert_eq!(parse_ids(&format!("sku,buyer\n{lines}"), None), ids);
}

#[test]
fn decorated_addresses_are_reduced_to_the_address() {
    for text in [
        "Kim Ode <kim@example.com>\n\"Ray, Jo\" <jo@example.com>\n",
        "buyer\nKim Ode <kim@example.com>\njo@example.com\n",
        "Email,Name,Instagram\nkim@example.com,kim@example.com,@kim\njo@example.com,Jo,@jo\n",
        "mailto:kim@example.com\n\u{200b}jo@example.com\u{a0}\n",
        "Name,Billing Email,Accepts Email Marketing\nKim,kim@example.com,yes\nJo,<jo@example.com>,yes\n",
    ] {
        assert_eq!(parse_ids(text, None), ["kim@example.com", "jo@example.com"]);
        assert_eq!(parse_warnings(text, None), [""; 0]);
    }
}

#[test]
fn ambiguous_list_is_refused_with_the_remedy() {
    for (text, cause) in [
        ("ann\nbo,cy\n", "line 2 has several columns"),
        (
            "Buyers;\nName;Email\nAnn;a@b.c\n",
            "line 2 has several columns",
        ),
        (
            "Buyers\nName;Email\nAnn;a@b.c\n",
            "line 2 has several columns",
        ),
        ("ann\n1.23457E+17\n", "rounded"),
        ("ann,\nbuyer,\nbo,\n", "\"ann\" stands above"),
        ("ID,Email\n1,a@example.com\n", "choose one with --column"),
        (
            "ID,Name,Invoice Email\n1,Kim,k@example.com\n",
            "\"ID\" and \"Invoice Email\"",
        ),
        ("ID;Kontakt\n1;k@example.com\n", "\"ID\" and \"Kontakt\""),
        ("Kunde\na@example.com\nb@example.com\n", "may be a heading"),
        (&"a\n".repeat(101), "more than 100 rows"),
    ] {
        assert!(parse_error(text).contains(cause), "{}", parse_error(text));
    }
}

#[test]
fn explicit_heading_resolves_an_ambiguity() {
    assert_eq!(parse_ids("buyer\nann\nbuyer\n", None), ["ann", "buyer"]);
    assert_eq!(parse_ids("ID,Email\n1,a@b.c\n", Some("email")), ["a@b.c"]);
}

#[test]
fn suspicious_rows_get_warnings() {
    for (text, expected) in [
        (
            "Buyer,Email\nKim Ode,a@b.example\n",
            "though \"Email\" has e-mail addresses",
        ),
        (
            "Email,Accepts Email Marketing\na@b.example,yes\nc@b.example,no\n",
            "line 3 (c@b.example): included, though",
        ),
        (
            "Email,Status\na@b.example,subscribed\nc@b.example,Cleaned\n",
            "line 3 (c@b.example): included, though",
        ),
        (
            "Email,Unsubscribed\na@b.example,false\nc@b.example,true\n",
            "line 3 (c@b.example): included, though",
        ),
        (
            "Name,Email\nKim,a@b.example\nJo,\n",
            "line 3 (Jo): left out",
        ),
        (
            "a@b.example\nc@b.example (VIP)\n",
            "line 2 (c@b.example (VIP)): it is no valid",
        ),
        (
            "a@b.example\nc.b.example\n",
            "line 2 (c.b.example): it is no e-mail address",
        ),
        (
            "a@b.example\nbot*@b.example\n",
            "the only pattern is @domain",
        ),
        ("a@b.example\n*@c.example\n", "every address at that domain"),
    ] {
        let warnings = parse_warnings(text, None);
        assert!(
            matches!(&warnings[..], [only] if only.contains(expected)),
            "{warnings:?}"
        );
    }
}

#[test]
fn damaged_list_is_refused_or_has_at_most_one_buyer_per_line() {
    let samples = [
        "ann\nbob\n'007\n",
        "Title\r\nName;Email\r\nAnn;ann@example.com\r\n\"B;b\";Bob <bob@example.com>\r\n",
    ];
    crate::fuzz::fuzz(&samples, |text| {
        if let Ok(sheet) = parse_buyer_list(text.as_bytes(), None, LIMITS) {
            assert!(sheet.buyers.len() <= text.split(['\r', '\n']).count());
        }
    });
}
