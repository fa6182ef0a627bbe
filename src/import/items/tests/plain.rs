use super::*;

#[test]
fn currency_marks_are_removed() {
    for (input, price) in [
        ("Fr. 89", "89"),
        ("Fr. 89.-", "89"),
        ("Rs.50", "50"),
        ("kr. 99,50", "99.50"),
        ("99 kr.", "99"),
        ("US$.89", "0.89"),
        ("EUR .89", "0.89"),
        ("1 299,00 zł", "1299.00"),
        ("$19.90 USD", "19.90"),
    ] {
        let items = parse_items(&format!("sku;price\ntee;{input}\n"));
        assert_eq!(items[0]["price"], price, "{input}");
    }
}

#[test]
fn all_prices_with_a_unit_are_refused_at_once() {
    let text = "sku;price\na;75p\nb;5\nc;20¢\nd;2.5K\ne;from 9\nf;10%\ng;5 each\n";
    let error = parse_error(text, OPTIONS);
    let lines = Vec::from_iter(error.lines().map(|line| &line[.."line 2".len()]));
    assert_eq!(
        lines,
        ["line 2", "line 4", "line 5", "line 6", "line 7", "line 8"]
    );
}

#[test]
fn price_in_another_currency_is_refused() {
    let in_euros = ImportOptions {
        currency: Currency::from_code("EUR"),
        ..OPTIONS
    };
    assert!(parse_error("sku;price\na;$5\n", in_euros).contains("not in EUR"));
    assert!(parse_error("sku;price\na;5.1234\n", in_euros).contains("more decimals than EUR"));
    assert!(parse_error("sku;price\na;5 €\nb;£5\n", OPTIONS).starts_with("line 3"));
}

#[test]
fn price_list_renames_no_item() {
    let editing = ImportOptions {
        missing_stock: MissingStock::LeaveOut,
        ..OPTIONS
    };
    let sheet = parse_sheet("sku,price\ntee,5\n", editing);
    assert_eq!(json!(sheet.items), json!([{"sku": "tee", "price": "5"}]));
    let sheet = parse_sheet("SKU,Regular price\ntee,5\ncap,6\n", editing);
    assert_eq!(list_field(&sheet, "name"), json!([null, null]));
    assert_eq!(parse_items("sku,price\ntee,5\n")[0]["name"], "tee");
}

#[test]
fn columns_are_read_however_they_were_saved() {
    let expected = json!([
        {"sku": "007", "name": "Kettle, red", "price": "1299.90", "stock": 1200, "options": {"Size": "L"}},
        {"sku": "lid", "name": "Lid", "price": "5", "stock": 7},
    ]);
    for text in [
        "sku,name,price,stock,Size\n'007,\"Kettle, red\",1299.90,1200,L\n,Lid,5,,\n",
        "sep=;\r\nKitchen drop;;\r\n;;\r\n SKU ;Name;PRICE;Qty;Option: Size\r\n007;Kettle, red;1.299,90 €;1.200;L\r\n;;;;\r\n;Lid;5,-\r\nTotal;;1.304,90\r\n",
        "Name\tSKU\tNotes\tPrice\tStock\tSize\nKettle,  red\t007\tx\t$1,299.90\t1200.0\tL\nLid\t\t\t5\n",
    ] {
        assert_eq!(parse_items(text), expected, "{text}");
    }
}

#[test]
fn ambiguous_price_is_read_by_the_other_rows() {
    assert_eq!(
        parse_items("sku;price\na;1.099\nb;5,50")[0]["price"],
        "1099"
    );
    assert_eq!(
        parse_items("sku;price\na;1,099\nb;5.50")[0]["price"],
        "1099"
    );
}

#[test]
fn invalid_sheet_is_refused_with_its_cause() {
    for (text, cause) in [
        ("sku;price;stock\na;1.099;1", "may be 1.099 or 1099"),
        ("sku,price,stock\na,19,90,1", "line 2: it has more cells"),
        ("sku;price;stock\na;-5;1", "is not a price"),
        ("sku;price;stock\na;5;1,5", "not a whole number"),
        ("sku;price;stock\na;5;1\na;6;1", "on line 2 too"),
        ("sku;price;stock\n4,01E+12;5;1", "has rounded"),
        (
            "sku;price;stock;image\na;5;1;a.png",
            "line 2: image_url: must be a full address",
        ),
        ("sku;price;Price\na;5;6", "two columns"),
        ("a;5;1", "no row of headings"),
        (
            &format!("sku,price\n{}", "a\n".repeat(30_000)),
            "more than 20000 rows",
        ),
    ] {
        let error = parse_error(text, WITHOUT_DEFAULT_STOCK);
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn ignored_columns_and_rows_are_named() {
    let text =
        "sku,price,list price,Discount,Unused,stock,Qty\na,5,4,20%,,1,2\nb,0,,,,1,\nTotal,5\n";
    let expected_parts = [
        "ignored: \"Discount\", \"Qty\"",
        "line 4 (Total)",
        "line 2 (a): its list price",
        "line 3 (b): its price is 0",
    ];
    assert_warnings(&parse_sheet(text, OPTIONS), &expected_parts);
}

#[test]
fn totals_and_notes_are_no_items_in_any_layout() {
    for text in [
        "Handle,Title,Variant Price,Notes\nbag,Bag,5,\nTotal,,5,\n,,,check\n",
        "SKU,Name,Regular price,Notes\nbag,Bag,5,\n,Sum,5,\n,,,check\n",
    ] {
        assert_eq!(parse_sheet(text, OPTIONS).items.len(), 1, "{text}");
    }
    assert_eq!(
        parse_items("sku,name,price\ntee,Total,5\n")[0]["name"],
        "Total"
    );
}

#[test]
fn summary_has_counts_and_the_price_range() {
    let sheet = parse_sheet("sku,price,stock\na,10,3\nb,9.50,\n", OPTIONS);
    let expected = json!({"item_count": 2, "unit_count": 10, "items_without_stock": 0, "min_price": "9.50", "max_price": "10"});
    assert_eq!(json!(sheet.summary), expected);
}

#[test]
fn option_values_alone_do_not_name_an_item() {
    let items = parse_items("sku,name,price,Option: Size\ntee-2,,5,L\n");
    assert_eq!(items[0]["name"], "tee-2, L");
    let error = parse_error("sku,name,price,Option: Size\n,,5,L\n", OPTIONS);
    assert!(error.contains("no name and no sku"), "{error}");
}
