//! Countries, which providers want by code, by name or by language.

use std::fmt;
use std::str::FromStr;

/// Each has its ISO 3166 code, its main language on the web, and its name as Tavily spells it.
const KNOWN: &str = "AE ar united arab emirates,AL sq albania,AM hy armenia,AR es argentina,\
    AT de austria,AU en australia,AZ az azerbaijan,BA bs bosnia and herzegovina,BD bn bangladesh,\
    BE nl belgium,BG bg bulgaria,BH ar bahrain,BO es bolivia,BR pt brazil,BY be belarus,\
    CA en canada,CH de switzerland,CL es chile,CM fr cameroon,CN zh china,CO es colombia,\
    CR es costa rica,CU es cuba,CY el cyprus,CZ cs czech republic,DE de germany,DK da denmark,\
    DO es dominican republic,DZ ar algeria,EC es ecuador,EE et estonia,EG ar egypt,ES es spain,\
    ET am ethiopia,FI fi finland,FR fr france,GB en united kingdom,GE ka georgia,GH en ghana,\
    GR el greece,GT es guatemala,HN es honduras,HR hr croatia,HU hu hungary,ID id indonesia,\
    IE en ireland,IL he israel,IN en india,IQ ar iraq,IR fa iran,IS is iceland,IT it italy,\
    JM en jamaica,JO ar jordan,JP ja japan,KE en kenya,KH km cambodia,KR ko south korea,\
    KW ar kuwait,KZ kk kazakhstan,LB ar lebanon,LK si sri lanka,LT lt lithuania,LU fr luxembourg,\
    LV lv latvia,MA ar morocco,MD ro moldova,MK mk north macedonia,MN mn mongolia,MT en malta,\
    MX es mexico,MY ms malaysia,NG en nigeria,NL nl netherlands,NO nb norway,NP ne nepal,\
    NZ en new zealand,OM ar oman,PA es panama,PE es peru,PH en philippines,PK en pakistan,\
    PL pl poland,PT pt portugal,PY es paraguay,QA ar qatar,RO ro romania,RS sr serbia,RU ru russia,\
    SA ar saudi arabia,SE sv sweden,SG en singapore,SI sl slovenia,SK sk slovakia,SN fr senegal,\
    SV es el salvador,TH th thailand,TN ar tunisia,TR tr turkey,TW zh taiwan,TZ sw tanzania,\
    UA uk ukraine,UG en uganda,US en united states,UY es uruguay,UZ uz uzbekistan,VE es venezuela,\
    VN vi vietnam,ZA en south africa,ZW en zimbabwe";

/// Two capital letters.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Country([u8; 2]);

impl Country {
    pub const US: Self = Self(*b"US");

    pub(super) fn name(self) -> Option<&'static str> {
        self.entry().map(|entry| &entry[6..])
    }

    pub(super) fn language(self) -> Option<&'static str> {
        self.entry().map(|entry| &entry[3..5])
    }

    fn entry(self) -> Option<&'static str> {
        KNOWN.split(',').find(|entry| entry.as_bytes().starts_with(&self.0))
    }
}

impl fmt::Display for Country {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&String::from_utf8_lossy(&self.0))
    }
}

impl FromStr for Country {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().to_ascii_uppercase();
        let named = KNOWN.split(',').find(|entry| entry[6..].eq_ignore_ascii_case(&text));
        match named.map_or(text.as_str(), |entry| &entry[..2]).as_bytes() {
            b"UK" => Ok(Self(*b"GB")),
            &[first @ b'A'..=b'Z', second @ b'A'..=b'Z'] => Ok(Self([first, second])),
            _ => Err("`country` must be a code of two letters, such as US or DE.".into()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_country_is_found_by_code_and_by_name() {
        for entry in KNOWN.split(',') {
            let [code, language, name] = entry.splitn(3, ' ').collect::<Vec<_>>()[..] else {
                panic!("{entry}")
            };
            let country: Country = code.to_lowercase().parse().unwrap();
            assert_eq!((country.language(), country.name()), (Some(language), Some(name)));
            assert_eq!(name.parse(), Ok(country));
        }
        assert_eq!("uk".parse::<Country>().unwrap().to_string(), "GB");
        assert!("U&".parse::<Country>().is_err());
    }
}
