//! A large capture: one server's, of many copies of a match that the harness played.

use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;

use lagstorm_report::Capture;

use crate::rig::{self, Traffic, Vantage};

const CLIENTS: usize = 100;
const COPIES: usize = 10;

pub(crate) struct Crowd(Traffic);

impl Crowd {
    pub(crate) fn of(seconds: u32) -> Self {
        let presets = ["broadband", "wifi", "lte", "starlink"];
        let links =
            Vec::from_iter((1..=CLIENTS).map(|peer| {
                format!("{{peer: p{peer}, preset: {}}}", presets[peer % presets.len()])
            }));
        let yaml = format!(
            "{{mode: authority, duration: {seconds}s, peers: {CLIENTS}, links: [{}]}}",
            links.join(", ")
        );
        Self(rig::capture(&rig::scenario(&yaml), 0, Vantage::LastPeer).1)
    }

    pub(crate) fn key_log(&self) -> &str {
        &self.0.key_log
    }

    /// Each packet for each of so many copies, each with its own range of addresses.
    pub(crate) fn packets(
        &self,
        copies: usize,
    ) -> impl Iterator<Item = (u64, [SocketAddr; 2], &[u8])> {
        self.0.packets.iter().flat_map(move |packet| {
            (0..copies).map(move |copy| {
                let own = |address: SocketAddr| match rig::peer_at(address) {
                    CLIENTS => ([0xfd01, 0, 0, 0, 0, 0, 0, 1], address.port()).into(),
                    client => {
                        ([0xfd00, copy as u16, 0, 0, 0, 0, 0, client as u16], address.port()).into()
                    }
                };
                (packet.at_micros, [packet.from, packet.to].map(own), &packet.payload[..])
            })
        })
    }

    /// Gives how many packets there are.
    pub(crate) fn write(&self, out: impl Write) -> io::Result<usize> {
        let mut capture = Capture::new(BufWriter::new(out))?;
        capture.key_log(self.key_log())?;
        self.packets(COPIES)
            .try_for_each(|(at, [from, to], payload)| capture.packet(at, from, to, payload))?;
        capture.into_inner().flush()?;
        Ok(self.0.packets.len() * COPIES)
    }
}
