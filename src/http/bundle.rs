//! Joins a page's modules into one, since a crowd pays for each file with a request per buyer.
//!
//! The modules share one scope then, so none may rename an import, and a name at the top of one may
//! not be at the top of another. A browser refuses the bundle otherwise.

/// `entry` after all that it imports. `files` are paths in web/, with their texts.
pub fn bundle(entry: &str, files: &[(&str, &str)]) -> String {
    let mut joined = String::new();
    append(entry, files, &mut Vec::new(), &mut joined);
    joined
}

fn append<'a>(
    name: &'a str,
    files: &[(&str, &'a str)],
    seen: &mut Vec<&'a str>,
    joined: &mut String,
) {
    if seen.contains(&name) {
        return;
    }
    seen.push(name);
    let is_named = |path: &str| path.rsplit('/').next() == Some(name);
    let (_, module) = files
        .iter()
        .find(|(path, _)| is_named(path))
        .expect("an imported file is embedded");
    let mut rest = *module;
    while let Some((_, import)) = rest.split_once("\nimport ") {
        let (statement, after) = import
            .split_once("\";")
            .expect("an import ends with its file");
        let (_, imported) = statement.rsplit_once('/').expect("a relative path");
        append(imported, files, seen, joined);
        rest = after;
    }
    joined.push_str(rest);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_module_comes_once_and_before_those_that_need_it() {
        let files = [
            (
                "buyer/page.js",
                "// Page\nimport {\n  b,\n} from \"./b.js\";\nimport { a } from \"../shared/a.js\";\nb(a);\n",
            ),
            (
                "buyer/b.js",
                "// B\nimport { a } from \"../shared/a.js\";\nexport const b = a;\n",
            ),
            ("shared/a.js", "export const a = 1;\n"),
            ("shared/unused.js", "fail();\n"),
        ];
        assert_eq!(
            bundle("page.js", &files),
            "export const a = 1;\n\nexport const b = a;\n\nb(a);\n"
        );
    }
}
