//! What is known of a replay once it has been read through, without its records.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use lagstorm_core::{Frame, PeerId};
use serde::Serialize;

use crate::state::Summing;
use crate::{Header, Record};

/// Why a [`Replay`](crate::Replay) stops where it does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ending {
    /// Its recording was finished.
    Finished,
    /// The file stops early, as after a crash. Every whole record in it is good.
    CutOff,
    /// The file is not as it was written. Only the records before the change were read.
    #[non_exhaustive]
    Edited {
        /// The first frame that cannot be trusted; 0 for the settings.
        frame: Frame,
        /// Its line, counting from 1.
        line: usize,
        /// What is wrong there.
        cause: String,
    },
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Outline {
    pub(crate) header: Header,
    /// Where its first line ends.
    pub(crate) header_bytes: u64,
    pub(crate) checksum: Summing,
    pub(crate) ending: Ending,
    /// There is always one.
    pub(crate) stretches: Vec<Stretch>,
}

/// A keyframe and the frames up to the next, or the frames before the first keyframe.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Stretch {
    /// The frame whose state it starts from.
    pub first: Frame,
    pub(crate) last: Frame,
    pub(crate) has_a_keyframe: bool,
    pub adopted_from: Option<PeerId>,
    /// Where in the file it starts, where its frames do, and where its last good line ends.
    pub(crate) offsets: [u64; 3],
    /// The records before it, and those through its end.
    pub(crate) records: [usize; 2],
}

impl Outline {
    /// Notes a good line, which has these offsets in the file.
    pub(crate) fn add(&mut self, record: Option<&Record>, [start, end]: [u64; 2]) {
        let count = self.newest().records[1];
        if let Some(Record::Keyframe(keyframe)) = record {
            self.stretches.pop_if(|_| count == 0);
            self.stretches.push(Stretch {
                first: keyframe.frame,
                last: keyframe.frame,
                has_a_keyframe: true,
                adopted_from: keyframe.adopted_from,
                offsets: [start, end, end],
                records: [count; 2],
            });
        }
        let newest = self.stretches.last_mut().expect("there is always one");
        newest.offsets[2] = end;
        if let Some(record) = record {
            (newest.last, newest.records[1]) = (record.frame(), count + 1);
        }
    }

    fn newest(&self) -> &Stretch {
        self.stretches.last().expect("there is always one")
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    pub fn ending(&self) -> &Ending {
        &self.ending
    }

    pub fn first_frame(&self) -> Frame {
        self.stretches[0].first
    }

    pub fn last_frame(&self) -> Frame {
        self.newest().last
    }

    pub(crate) fn next_frame(&self) -> Frame {
        Frame::new(self.last_frame().get().saturating_add(1))
    }

    /// The stretches that start with a keyframe.
    pub fn keyframes(&self) -> impl Iterator<Item = &Stretch> {
        self.stretches.iter().filter(|it| it.has_a_keyframe)
    }

    /// The frames in order of their numbers, and the last stretch that has each.
    pub(crate) fn latest_frames(&self) -> Vec<(RangeInclusive<u64>, &Stretch)> {
        let with_frames = self.stretches.iter().enumerate().filter(|(_, it)| it.first < it.last);
        let edges =
            with_frames.flat_map(|(index, it)| [it.first, it.last].map(|at| (at.get(), index)));
        let (mut edges, mut open) = (Vec::from_iter(edges), BTreeSet::new());
        edges.sort_unstable();
        let mut pieces: Vec<(RangeInclusive<u64>, &Stretch)> = Vec::new();
        for &[(from, index), (to, _)] in edges.array_windows() {
            if !open.remove(&index) {
                open.insert(index);
            }
            let Some(stretch) = open.last().filter(|_| from < to).map(|&it| &self.stretches[it])
            else {
                continue;
            };
            let begun = pieces.pop_if(|(_, last)| std::ptr::eq(*last, stretch));
            pieces.push((begun.map_or(from + 1, |(frames, _)| *frames.start())..=to, stretch));
        }
        pieces
    }
}
