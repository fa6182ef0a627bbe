//! The closed lists among the parameters of a Checkout Session. A test compares them with Stripe's package.

use crate::sale::match_language;

const SHIPPING_COUNTRIES: &str = "\
    AC AD AE AF AG AI AL AM AO AQ AR AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS \
    BT BV BW BY BZ CA CD CF CG CH CI CK CL CM CN CO CR CV CW CY CZ DE DJ DK DM DO DZ EC EE EG EH ER \
    ES ET FI FJ FK FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HN HR HT HU ID \
    IE IL IM IN IO IQ IS IT JE JM JO JP KE KG KH KI KM KN KR KW KY KZ LA LB LC LI LK LR LS LT LU LV \
    LY MA MC MD ME MF MG MK ML MM MN MO MQ MR MS MT MU MV MW MX MY MZ NA NC NE NG NI NL NO NP NR NU \
    NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL \
    SM SN SO SR SS ST SV SX SZ TA TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG US UY UZ VA \
    VC VE VG VN VU WF WS XK YE YT ZA ZM ZW ZZ";

const LOCALES: &str = "\
    ar bg cs da de el en en-GB es es-419 et fi fil fr fr-CA he hi-IN hr hu id it ja ko lt lv ms mt \
    nb nl pl pt pt-BR ro ru sk sl sv th tr vi zh zh-HK zh-TW";

pub fn is_shipping_country(code: &str) -> bool {
    SHIPPING_COUNTRIES.split(' ').any(|country| country == code)
}

/// `auto` lets Stripe follow the browser.
pub fn select_locale(language_tag: &str) -> &'static str {
    match_language(language_tag, LOCALES.split(' ')).unwrap_or("auto")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locale_falls_back_to_the_primary_subtag_and_then_to_auto() {
        let locales = ["pt-br", "zh-cn", "de", "hi", "cy"].map(select_locale);
        assert_eq!(locales, ["pt-BR", "zh", "de", "hi-IN", "auto"]);
    }
}
