use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet};

use super::*;

/// The headings are on line 3 of the first visible sheet.
fn build_workbook(write_rows: impl FnOnce(&mut Worksheet)) -> Vec<u8> {
    let mut workbook = Workbook::new();
    workbook
        .add_worksheet()
        .set_hidden(true)
        .write(0, 0, "scratch")
        .unwrap();
    let sheet = workbook.add_worksheet().set_active(true);
    sheet.write(0, 0, "Spring, \"final\"\nlist").unwrap();
    sheet.write_row(2, 1, ["SKU", "Price", "Stock"]).unwrap();
    write_rows(sheet);
    workbook.add_worksheet().set_name("Costs").unwrap();
    workbook.save_to_buffer().unwrap()
}

fn parse_workbook_error(bytes: &[u8]) -> String {
    parse_item_sheet(bytes, &OPTIONS).unwrap_err().to_string()
}

#[test]
fn numeric_cells_are_read_exactly() {
    let bytes = build_workbook(|sheet| {
        sheet
            .write_row(3, 1, [4_006_381_333_931.0, 0.1 + 0.2, 1200.0])
            .unwrap();
        sheet
            .write(4, 1, "007")
            .unwrap()
            .write(4, 2, 1.125)
            .unwrap();
        let padded = Format::new().set_num_format("00000");
        sheet
            .write_with_format(5, 1, 123, &padded)
            .unwrap()
            .write(5, 2, 2)
            .unwrap();
    });
    let sheet = parse_item_sheet(&bytes, &OPTIONS).unwrap();
    assert_eq!(
        list_field(&sheet, "sku"),
        json!(["4006381333931", "007", "00123"])
    );
    assert_eq!(list_field(&sheet, "price"), json!(["0.3", "1.125", "2"]));
    assert_eq!(list_field(&sheet, "stock"), json!([1200, 7, 7]));
    assert_warnings(&sheet, &["not [\"Costs\"]"]);
}

#[test]
fn cells_that_excel_has_changed_are_refused_by_row_number() {
    let bytes = build_workbook(|sheet| {
        sheet
            .write_row(3, 1, [1.234_567_890_123_45e17, 5.0])
            .unwrap();
        let date = ExcelDateTime::from_ymd(2027, 3, 1).unwrap();
        let format = Format::new().set_num_format("d-mmm");
        sheet
            .write_with_format(8, 1, date, &format)
            .unwrap()
            .write(8, 2, 5)
            .unwrap();
    });
    let error = parse_workbook_error(&bytes);
    assert!(
        error.contains("line 4: a spreadsheet has rounded"),
        "{error}"
    );
    assert!(
        error.contains("line 9: a spreadsheet has turned"),
        "{error}"
    );
}

#[test]
fn workbook_that_expands_past_the_limit_is_refused() {
    let repeated_text = build_workbook(|sheet| {
        sheet
            .write_column(3, 1, vec!["a".repeat(30_000); 300])
            .unwrap();
    });
    assert!(parse_workbook_error(&repeated_text).contains("more than 8 MiB of text"));
    let distinct_texts = build_workbook(|sheet| {
        sheet
            .write_column(3, 1, (0..300).map(|index| "a".repeat(30_000 + index)))
            .unwrap();
    });
    assert!(parse_workbook_error(&distinct_texts).contains("too large uncompressed"));
}
