use lagstorm_net::{CodeError, RoomCode};
use proptest::prelude::*;

const CODE: u128 = 0x0123_4567_89ab_cdef_0011_2233_4455_6677;

proptest! {
    #[test]
    fn a_code_reads_back_however_it_is_typed(entropy: u128) {
        let code = RoomCode::new(entropy);
        let text = code.to_string();
        prop_assert_eq!((text.len(), &text[..4]), (29, &*code.id().to_string()));
        for typed in [
            text.to_lowercase(),
            text.replace('-', ""),
            text.replace('-', " \u{2013} "),
            text.replace('0', "O").replace('1', "l"),
            format!("\u{feff} {text}\r\n"),
        ] {
            prop_assert_eq!(typed.parse(), Ok(code.clone()));
        }
    }

    #[test]
    fn a_spectators_code_reads_back_and_has_only_the_spectators_key(entropy: u128) {
        let code = RoomCode::new(entropy);
        let (watching, text) = (code.for_spectators(), code.for_spectators().to_string());
        prop_assert_eq!((text.len(), &text[..10]), (40, &*format!("WATCH-{}", code.id())));
        prop_assert_eq!(text.to_lowercase().replace('0', "o").parse(), Ok(watching.clone()));
        prop_assert_eq!((watching.id(), watching.for_spectators()), (code.id(), watching.clone()));
        prop_assert!(!text.contains(&code.to_string()[5..]) && !watching.key().can_take_a_seat());
        prop_assert_eq!(watching.key(), code.key().spectators_part());
    }

    #[test]
    fn other_text_is_refused(text in prop::collection::vec(any::<char>(), 0..40)) {
        prop_assert!(String::from_iter(text).parse::<RoomCode>().is_err());
    }
}

#[test]
fn every_wrong_or_swapped_character_is_caught() {
    catches_typos(&RoomCode::new(CODE));
    catches_typos(&RoomCode::new(CODE).for_spectators());
}

fn catches_typos(code: &RoomCode) {
    let right = code.to_string().replace('-', "").into_bytes();
    for place in 0..right.len() {
        let mut typos = Vec::from(*b"0123456789ABCDEFGHJKMNPQRSTVWXYZ")
            .into_iter()
            .map(|symbol| [&right[..place], &[symbol], &right[place + 1..]].concat())
            .chain([right.clone()])
            .collect::<Vec<_>>();
        typos[32].swap(place, place.saturating_sub(1));
        for typo in typos.into_iter().filter(|typo| *typo != right) {
            let parsed = String::from_utf8(typo).unwrap().parse::<RoomCode>();
            assert_eq!(parsed, Err(CodeError::Mistyped));
        }
    }
}

#[test]
fn a_refusal_says_what_is_wrong() {
    let refusal = |text: &str| text.parse::<RoomCode>().unwrap_err().to_string();
    assert_eq!(refusal("ABCD-EF"), "a room code has 24 letters and digits, but this has 6");
    assert_eq!(refusal("watch-AB"), "a spectator's code has 33 letters and digits, but this has 7");
    assert_eq!(
        refusal("ABCD-\x1b"),
        r"character 6 of the room code is '\u{1b}', which no code has"
    );
}

#[test]
fn a_hundred_bits_go_into_the_key_and_none_into_a_log() {
    let code = RoomCode::new(CODE);
    assert!((0..100).all(|bit| RoomCode::new(CODE ^ 1 << bit).key() != code.key()));
    assert_eq!(format!("{code:?}"), format!("RoomCode({}-..)", code.id()));
}

#[test]
fn a_code_from_the_first_release_still_reads() {
    let code: RoomCode = "81S5-NG0H-E1EX-19BM-NA4A-DDMY".parse().unwrap();
    assert!(code.can_take_a_seat() && code.id().to_string() == "81S5");
}
