use lagstorm_core::bits::{BitReader, BitWriter, MAX_NUMBER, Malformed, expand_u16};
use proptest::prelude::*;

fn bytes_of(writer: &BitWriter) -> Vec<u8> {
    let mut bytes = Vec::new();
    writer.append_to(&mut bytes);
    bytes
}

fn packed(model: &[bool]) -> Vec<u8> {
    let byte = |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
    model.chunks(8).map(byte).collect()
}

proptest! {
    #[test]
    fn fields_pack_like_a_list_of_bools(
        fields in prop::collection::vec((any::<u64>(), 0_u32..=64), 0..40),
        cuts in any::<[prop::sample::Index; 2]>(),
    ) {
        let (mut writer, mut model) = (BitWriter::default(), Vec::new());
        for &(value, count) in &fields {
            writer.write(value, count);
            model.extend((0..count).map(|bit| value >> bit & 1 == 1));
        }
        let bytes = bytes_of(&writer);
        prop_assert_eq!(&bytes, &packed(&model));

        let mut reader = BitReader::new(&bytes);
        for &(value, count) in &fields {
            prop_assert_eq!(reader.read(count), Ok((u128::from(value) % (1 << count)) as u64));
        }
        prop_assert_eq!(reader.read(8), Err(Malformed));

        let mut cuts = cuts.map(|cut| cut.index(model.len() + 1));
        cuts.sort_unstable();
        let gone = writer.discard_before(cuts[0]);
        let mut copy = BitWriter::default();
        copy.copy_from(&writer, cuts[0] - gone, cuts[1] - gone);
        prop_assert_eq!(bytes_of(&copy), packed(&model[cuts[0]..cuts[1]]));
        let mut part = vec![7];
        writer.append_part_to(&mut part, cuts[0] - gone, cuts[1] - gone);
        prop_assert_eq!(part, [vec![7], bytes_of(&copy)].concat());

        writer.truncate(cuts[1] - gone);
        writer.write(0, 64);
        let kept = [&model[gone..cuts[1]], &[false; 64]].concat();
        prop_assert_eq!(bytes_of(&writer), packed(&kept));
    }

    #[test]
    fn known_bits_are_stepped_over_only_if_all_are_there(
        model in prop::collection::vec(any::<bool>(), 1..300),
        start: prop::sample::Index,
        flipped: prop::sample::Index,
    ) {
        let mut known = BitWriter::default();
        model.iter().for_each(|&bit| known.write_bool(bit));
        let start = start.index(model.len());
        let mut sent = [&model[start..], &[true]].concat();
        let skip = |bytes: &[u8]| {
            let mut reader = BitReader::new(bytes);
            (reader.skip_known(&known, start, model.len()), reader.read_bool())
        };
        prop_assert_eq!(skip(&packed(&sent)), (true, Ok(true)));
        prop_assert!(!skip(&packed(&sent)[..(sent.len() - 2) / 8]).0);
        sent[flipped.index(model.len() - start)] ^= true;
        prop_assert_eq!(skip(&packed(&sent)), (false, Ok(sent[0])));
    }

    #[test]
    fn numbers_of_every_size_read_back(
        numbers in prop::collection::vec((any::<u64>(), 0_u32..56, any::<bool>()), 0..40),
    ) {
        let mut numbers: Vec<_> =
            numbers.iter().map(|&(bits, shift, flag)| (bits >> 8 >> shift, flag)).collect();
        numbers.push((MAX_NUMBER, true));
        let signed = |number: u64, negative| (number / 2) as i64 * if negative { -1 } else { 1 };
        let mut writer = BitWriter::default();
        for &(number, flag) in &numbers {
            writer.write_number(number);
            writer.write_bool(flag);
            writer.write_signed(signed(number, flag));
        }
        let bytes = bytes_of(&writer);
        let mut reader = BitReader::new(&bytes);
        for &(number, flag) in &numbers {
            prop_assert_eq!(reader.read_number(), Ok(number));
            prop_assert_eq!(reader.read_bool(), Ok(flag));
            prop_assert_eq!(reader.read_signed(), Ok(signed(number, flag)));
        }
    }

    #[test]
    fn any_bytes_give_numbers_in_range(bytes in prop::collection::vec(0_u8..3, 0..40)) {
        let mut reader = BitReader::new(&bytes);
        while let Ok(number) = reader.read_number() {
            prop_assert!(number <= MAX_NUMBER);
        }
    }

    #[test]
    fn low_bits_expand_to_any_nearby_number(reference in 0_u64..1 << 20, distance: i16) {
        if let Some(number) = reference.checked_add_signed(distance.into()) {
            prop_assert_eq!(expand_u16(number as u16, reference), number);
        }
    }
}
