//! The sample products' pictures, each in any of the sample colours.

use hyper::StatusCode;
use hyper::header::HeaderValue;

use crate::http::{self, Reply};

const DRAWINGS: [(&str, &str); 5] = http::web_files![
    "demo/pictures/cap.svg",
    "demo/pictures/hoodie.svg",
    "demo/pictures/logo.svg",
    "demo/pictures/shoe.svg",
    "demo/pictures/tee.svg",
];

pub(super) const MOSS: (&str, &str) = ("Moss", "#2f5d46");
pub(super) const CLAY: (&str, &str) = ("Clay", "#a8553a");

pub(super) fn address(shop_url: &str, drawing: &str, colour: &str) -> String {
    format!(
        "{shop_url}/pictures/{colour}/{}.svg",
        drawing.to_lowercase()
    )
}

pub(super) fn picture(colour: &str, file: &str) -> Option<Reply> {
    let (_, hex) = [MOSS, CLAY].into_iter().find(|(name, _)| *name == colour)?;
    let (_, svg) = DRAWINGS
        .iter()
        .find(|(path, _)| path.rsplit('/').next() == Some(file))?;
    let kind = HeaderValue::from_static("image/svg+xml");
    Some(http::with_type(
        StatusCode::OK,
        kind,
        svg.replace("currentColor", hex).into(),
    ))
}
