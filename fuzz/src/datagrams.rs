//! Raw datagrams into a live match, from a stranger who has seen its packets but lacks its key.
//! Any that is not a true copy must be counted as rejected, and the match must converge.

use arbitrary::Arbitrary;

use crate::edit::{Edit, Few, Recalled, Recording};
use crate::stage::{Beat, Courier, Datagram, Stage};
use crate::{Reached, Target, script};

/// The target.
pub const TARGET: Target = Target {
    name: "datagrams",
    goals: "altered and malformed, altered and foreign, altered and unauthentic,
        copied and replayed, copied and unauthentic, copied and taken, rollback, join, spectator",
    max_heap_bytes: 16 << 20,
    run,
};

#[derive(Arbitrary, Debug)]
struct Step {
    junk: Few<Junk, 6>,
    beat: Beat,
}

#[derive(Arbitrary, Debug)]
struct Junk {
    bytes: Bytes,
    /// Where these are `None`, a copy goes the way that its original did.
    receiver: Option<u8>,
    from_address: Option<u8>,
}

#[derive(Arbitrary, Debug)]
enum Bytes {
    Raw(Few<u8, 255>),
    Copied(Recalled),
    Altered(Recalled, Few<Edit, 3>),
}

struct Eavesdropper(Recording<Datagram>);

impl Courier for Eavesdropper {
    fn carry(&mut self, stage: &mut Stage, datagram: Datagram) {
        stage.deliver(&datagram);
        self.0.add(datagram.kind(), datagram);
    }
}

impl Eavesdropper {
    fn send(&self, junk: Junk, stage: &mut Stage) -> Option<String> {
        let mut datagram = match junk.bytes {
            Bytes::Raw(Few(ref bytes)) => {
                Datagram { sender: 1, receiver: 0, from_address: 1, bytes: bytes.clone() }
            }
            Bytes::Copied(which) | Bytes::Altered(which, _) => self.0.get(which)?.clone(),
        };
        if let Bytes::Altered(_, edits) = junk.bytes {
            edits.apply(&mut datagram.bytes);
        }
        datagram.receiver = junk.receiver.map_or(datagram.receiver, |peer| stage.peer(peer));
        datagram.from_address = junk.from_address.map_or(datagram.from_address, |n| (n % 8).into());
        let outcome = stage.deliver(&datagram)?;
        let is_copy = self.0.all().any(|genuine| genuine.bytes == datagram.bytes);
        // A replay is known as one only once its tag has been found good.
        let is_believed = matches!(outcome, "taken" | "replayed");
        assert!(is_copy || !is_believed, "a datagram that no peer sent was {outcome}");
        Some(format!("{} and {outcome}", if is_copy { "copied" } else { "altered" }))
    }
}

fn run(input: &[u8]) -> Reached {
    let (setup, steps) = script(input);
    let (mut stage, mut reached) = (Stage::new(setup), Reached::new());
    let mut stranger = Eavesdropper(Recording::new());
    for Step { junk, beat } in steps {
        reached.extend(junk.0.into_iter().filter_map(|junk| stranger.send(junk, &mut stage)));
        stage.perform(beat, &mut stranger);
    }
    stage.assert_converges(None, &mut stranger);
    &reached | &stage.reached()
}
