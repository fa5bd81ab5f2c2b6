//! Writes frames and capture files by hand, so that the reader is not tested against its own library.

pub fn udp(ports: [u16; 2], payload: &[u8]) -> Vec<u8> {
    [&[ports[0], ports[1], 8 + payload.len() as u16, 0].map(u16::to_be_bytes).concat(), payload]
        .concat()
}

/// `fragment` has the flags and the offset.
pub fn ipv4(protocol: u8, fragment: u16, payload: &[u8]) -> Vec<u8> {
    let header = [0x4500, 20 + payload.len() as u16, 7, fragment, 0x4000 | u16::from(protocol), 0]
        .map(u16::to_be_bytes)
        .concat();
    [&header[..], &[10, 0, 0, 1, 10, 0, 0, 2], payload].concat()
}

pub fn ipv6(next_header: u8, payload: &[u8]) -> Vec<u8> {
    let addresses = [1_u128, 2].map(u128::to_be_bytes).concat();
    [
        &[0x60, 0, 0, 0][..],
        &(payload.len() as u16).to_be_bytes(),
        &[next_header, 64],
        &addresses,
        payload,
    ]
    .concat()
}

pub fn datagram(payload: &[u8]) -> Vec<u8> {
    ipv4(17, 0, &udp([1000, 2000], payload))
}

pub const RAW: u16 = 101;

#[derive(Clone, Copy)]
pub struct Writer {
    pub is_big_endian: bool,
}

pub const LITTLE: Writer = Writer { is_big_endian: false };
pub const BIG: Writer = Writer { is_big_endian: true };

impl Writer {
    pub fn number(self, value: u64, bytes: usize) -> Vec<u8> {
        if self.is_big_endian {
            value.to_be_bytes()[8 - bytes..].to_vec()
        } else {
            value.to_le_bytes()[..bytes].to_vec()
        }
    }

    fn words(self, values: &[u64]) -> Vec<u8> {
        values.iter().flat_map(|&value| self.number(value, 4)).collect()
    }

    /// Each frame has its time in seconds and in fractions.
    pub fn pcap(self, magic: u64, link_type: u16, frames: &[([u64; 2], Vec<u8>)]) -> Vec<u8> {
        let header = [
            self.words(&[magic]),
            self.number(2, 2),
            self.number(4, 2),
            self.words(&[0, 0, 65_535, link_type.into()]),
        ];
        let record = |([seconds, fraction], frame): &([u64; 2], Vec<u8>)| {
            [
                self.words(&[*seconds, *fraction, frame.len() as u64, frame.len() as u64]),
                frame.clone(),
            ]
        };
        header.into_iter().chain(frames.iter().flat_map(record)).flatten().collect()
    }

    pub fn block(self, kind: u64, body: &[Vec<u8>]) -> Vec<u8> {
        let mut body = body.concat();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = body.len() as u64 + 12;
        [self.words(&[kind, length]), body, self.words(&[length])].concat()
    }

    pub fn option(self, code: u64, value: &[u8]) -> Vec<u8> {
        [
            &self.number(code, 2),
            &self.number(value.len() as u64, 2),
            value,
            &[0; 3][..value.len().wrapping_neg() % 4],
        ]
        .concat()
    }

    pub fn section(self) -> Vec<u8> {
        self.block(
            0x0a0d_0d0a,
            &[self.words(&[0x1a2b_3c4d]), self.number(1, 2), self.number(0, 2), vec![0xff; 8]],
        )
    }

    pub fn interface(self, link_type: u16, options: &[Vec<u8>]) -> Vec<u8> {
        self.block(1, &[self.number(link_type.into(), 2), vec![0; 6], options.concat()])
    }

    pub fn packet(self, interface: u64, ticks: u64, frame: &[u8]) -> Vec<u8> {
        self.block(
            6,
            &[
                self.words(&[
                    interface,
                    ticks >> 32,
                    ticks & 0xffff_ffff,
                    frame.len() as u64,
                    frame.len() as u64,
                ]),
                frame.to_vec(),
            ],
        )
    }
}

/// A little-endian pcap with a frame each second.
pub fn pcap(link_type: u16, frames: &[Vec<u8>]) -> Vec<u8> {
    LITTLE.pcap(
        0xa1b2_c3d4,
        link_type,
        &Vec::from_iter((0..).zip(frames).map(|(second, frame)| ([second, 0], frame.clone()))),
    )
}

pub fn read(file: &[u8]) -> Result<lagstorm_analyzer::Report, String> {
    let mut analyzer = lagstorm_analyzer::Analyzer::default();
    analyzer.read(file).map_err(|error| error.to_string())?;
    Ok(analyzer.report())
}

/// Packets, datagrams, payload bytes and flows.
pub fn totals(file: &[u8]) -> [u64; 4] {
    let report = read(file).unwrap();
    [report.packets, report.udp_datagrams, report.udp_payload_bytes, report.flows.len() as u64]
}
