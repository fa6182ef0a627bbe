use super::*;

#[test]
fn export_gives_one_item_for_each_variant() {
    let expected = json!([
        {"sku": "0042", "name": "Sock, Grey", "price": "9.50", "list_price": "12.00", "stock": 3, "product": "Sock", "options": {"Colour": "Grey"}, "image_url": "https://a.example/1.png"},
        {"sku": "sock-sea-green", "name": "Sock, Sea green", "price": "9.50", "list_price": null, "stock": 0, "product": "Sock", "options": {"Colour": "Sea green"}, "image_url": "https://a.example/2.png"},
        {"sku": "bag", "name": "Bag", "price": "20.00", "list_price": null, "stock": 7, "product": "Bag"},
    ]);
    let rows = "sock,Sock,Colour,Grey,'0042,3,9.50,12.00,https://a.example/1.png,,Mill\n\
        sock,,,Sea green,,-2,9.50,0.00,https://a.example/3.png,https://a.example/2.png,\n\
        sock,,,,,,,,https://a.example/4.png,,\nbag,Bag,Title,Default Title,,,20.00,,,,Mill\n";
    for headings in [
        "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Qty,Variant Price,Variant Compare At Price,Image Src,Variant Image,Vendor",
        "URL handle,Title,Option1 name,Option1 value,SKU,Inventory quantity,Price,Compare-at price,Product image URL,Variant image URL,Fabric (product.metafields.shopify.fabric)",
    ] {
        let sheet = parse_sheet(&format!("{headings}\n{rows}"), OPTIONS);
        assert_eq!(json!(sheet.items), expected);
        assert_warnings(&sheet, &[]);
    }
}

#[test]
fn drafts_need_the_option_and_archived_products_never_sell() {
    let text = "Handle,Title,Option1 Name,Option1 Value,Variant Price,Status\n\
        bag,Bag,,,5,active\nsock,Sock,Size,S,5,Draft\nsock,,,M,5,\nhat,Hat,,,5,archived\n";
    let sheet = parse_sheet(text, OPTIONS);
    assert_eq!(list_field(&sheet, "sku"), json!(["bag"]));
    assert_warnings(
        &sheet,
        &[
            "line 3 (Sock), line 4 (Sock): left out",
            "line 5 (Hat): left out",
        ],
    );
    let sheet = parse_sheet(
        text,
        ImportOptions {
            includes_drafts: true,
            ..OPTIONS
        },
    );
    assert_eq!(
        list_field(&sheet, "sku"),
        json!(["bag", "sock-s", "sock-m"])
    );
}

#[test]
fn unpublished_product_is_a_draft_only_without_a_status() {
    let text =
        "Handle,Title,Variant Price,Published,Status\nbag,Bag,5,FALSE,active\nhat,Hat,5,FALSCH,\n";
    let sheet = parse_sheet(text, OPTIONS);
    assert_eq!(list_field(&sheet, "sku"), json!(["bag"]));
    assert_warnings(
        &sheet,
        &["line 2 (Bag): included", "line 3 (Hat): left out"],
    );
}

#[test]
fn untracked_inventory_takes_the_default_stock_or_is_named() {
    let text = "Handle,Title,Variant Inventory Tracker,Variant Inventory Qty,Variant Price\nbag,Bag,,0,5\nhat,Hat,shopify,0,5\n";
    assert_eq!(
        list_field(&parse_sheet(text, OPTIONS), "stock"),
        json!([7, 0])
    );
    let sheet = parse_sheet(text, WITHOUT_DEFAULT_STOCK);
    assert_eq!(list_field(&sheet, "stock"), json!([0, 0]));
    assert_warnings(&sheet, &["line 2 (Bag): the shop does not track"]);
}

#[test]
fn columns_that_the_sale_cannot_honour_are_named() {
    let text = "Handle,Title,Variant Inventory Qty,Variant Inventory Policy,Variant Price,Gift Card,Price / Canada\n\
        bag,Bag,1,continue,5,false,8\ncard,Card,1,deny,5,true,\n";
    let expected_parts = [
        "\"Price / Canada\"",
        "line 2 (Bag): the shop sells it when out of stock",
        "line 3 (Card): it is a gift card",
    ];
    assert_warnings(&parse_sheet(text, OPTIONS), &expected_parts);
}

#[test]
fn products_that_share_only_a_title_stay_apart() {
    let text = "Handle,Title,Variant Price\nbag,Bag,5\nbag-1,Bag,9\n,Hat,5\n,Pin,5\n";
    let sheet = parse_sheet(text, OPTIONS);
    assert_eq!(
        list_field(&sheet, "product"),
        json!(["Bag (bag)", "Bag (bag-1)", "Hat", "Pin"])
    );
    assert_eq!(
        list_field(&sheet, "sku"),
        json!(["bag", "bag-1", "hat", "pin"])
    );
}

#[test]
fn handle_with_two_titles_and_unknown_status_are_refused() {
    let text = "Handle,Title,Variant Price,Status\nbag,Bag,5,\nbag,Hat,5,\npin,Pin,5,retired\n";
    let error = parse_error(text, OPTIONS);
    assert!(
        error.starts_with("line 3: the handle") && error.contains("line 4: the status"),
        "{error}"
    );
}
