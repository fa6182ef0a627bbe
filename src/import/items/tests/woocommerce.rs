use super::*;

const VARIATION_HEADINGS: &str = "Type,SKU,Name,Stock,Regular price,Parent,Attribute 1 name,Attribute 1 value(s),Attribute 2 name,Attribute 2 value(s)";

#[test]
fn variations_inherit_from_their_parent() {
    let text = "ID,Type,SKU,Name,Stock,Sale price,Regular price,Images,Parent,Attribute 1 name,Attribute 1 value(s)\n\
        2,\"variation, virtual\",,Pass - Day,parent,\"8,50\",10,,id:1,Length,Day\n\
        1,variable,,Pass,40,,,\"https://a.example/1.png, https://a.example/2.png\",,Length,\"Day, Week\"\n\
        3,simple,map,Map,5,,2,,,Paper,\"Thin, Green\"\n";
    let expected = json!([
        {"sku": "pass-day", "name": "Pass - Day", "price": "8.50", "list_price": "10", "stock": 7, "product": "Pass", "options": {"Length": "Day"}, "image_url": "https://a.example/1.png"},
        {"sku": "map", "name": "Map", "price": "2", "list_price": null, "stock": 5, "product": "Map"},
    ]);
    let sheet = parse_sheet(text, OPTIONS);
    assert_eq!(json!(sheet.items), expected);
    assert_warnings(&sheet, &["line 2 (Pass - Day): in the shop it shares"]);
    assert!(
        parse_error(text, WITHOUT_DEFAULT_STOCK).starts_with("line 2: Pass - Day has no stock")
    );
}

#[test]
fn sale_price_counts_only_within_its_dates() {
    let build_sheet = |start, end| {
        format!(
            "SKU,Date sale price starts,Date sale price ends,Sale price,Regular price\nbag,{start},{end},4,9\n"
        )
    };
    for (start, end, price) in [
        ("2026-11-27 0:00:00", "2026-11-30 23:59:59", "9"),
        ("2027-03-11 0:00:00", "", "9"),
        ("2027-03-10 0:00:00", "2027-03-10 23:59:59", "4"),
        ("", "30.11.2026 23:59", "9"),
        ("", "1/2/2027 23:59", "9"),
        ("11/27/26", "3/31/27", "4"),
    ] {
        let sheet = parse_sheet(&build_sheet(start, end), OPTIONS);
        assert_eq!(list_field(&sheet, "price"), json!([price]), "{start} {end}");
        assert_warnings(&sheet, &["line 2 (bag)"]);
    }
    assert!(parse_error(&build_sheet("", "2/4/2027"), OPTIONS).contains("its day or its month"));
    assert!(parse_error(&build_sheet("", "soon"), OPTIONS).contains("not a date"));
}

#[test]
fn out_of_stock_product_has_no_units() {
    let sheet = parse_sheet(
        "SKU,In stock?,Stock,Regular price\nbag,0,,5\nhat,1,,5\n",
        OPTIONS,
    );
    assert_eq!(list_field(&sheet, "stock"), json!([0, 7]));
}

#[test]
fn empty_attribute_gives_an_item_for_each_value() {
    let build_sheet = |stock| {
        format!(
            "{VARIATION_HEADINGS}\nvariable,boot,Boot,,,,Colour,\"Tan, Grey\",Size,\"41, 41\\,5\"\nvariation,tan,Boot - Tan,{stock},5,boot,Colour,Tan,Size,\n"
        )
    };
    let sheet = parse_sheet(&build_sheet(""), OPTIONS);
    assert_eq!(list_field(&sheet, "sku"), json!(["tan-41", "tan-41-5"]));
    assert_eq!(
        json!(sheet.items[1].options),
        json!({"Colour": "Tan", "Size": "41,5"})
    );
    assert!(
        parse_error(&build_sheet("4"), OPTIONS)
            .starts_with("line 3: tan has one stock for any Size")
    );
}

#[test]
fn escaped_comma_is_a_comma() {
    let text = format!(
        "{VARIATION_HEADINGS}\nvariable,boot,Boot\nvariation,b,Boot,1,5,boot,Size,\"41\\,5\"\n"
    );
    assert_eq!(parse_items(&text)[0]["options"]["Size"], "41,5");
}

#[test]
fn unpublished_and_unsellable_rows_are_left_out_by_name() {
    let text = "Type,SKU,Published,Regular price,Parent\nsimple,bag,1,5,\nsimple,hat,'-1,5,\n\
        variable,tee,0,,\nvariation,tee-s,1,5,tee\nexternal,book,1,5,\nvariable,coat,1,,\n";
    let sheet = parse_sheet(text, OPTIONS);
    assert_eq!(list_field(&sheet, "sku"), json!(["bag"]));
    assert_warnings(
        &sheet,
        &[
            "line 3 (hat), line 5 (tee-s)",
            "line 6 (book)",
            "line 7 (coat)",
        ],
    );
    let sheet = parse_sheet(
        text,
        ImportOptions {
            includes_drafts: true,
            ..OPTIONS
        },
    );
    assert_eq!(list_field(&sheet, "sku"), json!(["bag", "hat", "tee-s"]));
}

#[test]
fn flags_that_the_sale_cannot_honour_are_named() {
    let text = "SKU,Visibility in catalog,Backorders allowed?,Sold individually?,Regular price\n\
        bag,hidden,0,0,5\nhat,visible,notify,0,5\npin,visible,0,1,5\n";
    assert_warnings(
        &parse_sheet(text, OPTIONS),
        &["line 2 (bag)", "line 3 (hat)", "line 4 (pin)"],
    );
}

#[test]
fn products_that_share_only_a_name_stay_apart() {
    let sheet = parse_sheet(
        "ID,Type,Name,Regular price\n1,simple,Bag,5\n2,simple,Bag,9\n",
        OPTIONS,
    );
    assert_eq!(list_field(&sheet, "product"), json!(["Bag (1)", "Bag (2)"]));
    assert_eq!(list_field(&sheet, "sku"), json!(["bag-1", "bag-2"]));
}
