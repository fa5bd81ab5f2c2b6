//! What a session asks the game to do.

use lagstorm_core::{ConfirmedFrame, Frame, Game, PeerId, Step};

use crate::states::SavedState;

/// One thing for the game to do now. Carry out requests in the order that they come.
#[non_exhaustive]
#[must_use = "a request must be carried out"]
pub enum Request<'a, I, S> {
    /// Store the current state in the slot.
    Save(SaveSlot<'a, S>),
    /// Return to this state.
    #[non_exhaustive]
    Load {
        /// The frame that it was saved at.
        frame: Frame,
        /// The state.
        snapshot: &'a S,
        /// The peer that it came from, if this one did not simulate it.
        adopted_from: Option<PeerId>,
    },
    /// Simulate one frame.
    Advance(Step<'a, I>),
    /// This frame is final. It comes once for each frame, in order, and may be ignored.
    Confirm(ConfirmedFrame<'a, I, S>),
    /// After a desync, the next request will load another peer's state, unless this is vetoed.
    Resync(ResyncOffer<'a, S>),
    /// This joiner or spectator will start from another peer's state, unless this is vetoed.
    Adopt(ResyncOffer<'a, S>),
}

impl<I, S> Request<'_, I, S> {
    /// Carries this request out on `game`.
    #[inline]
    pub fn apply<G: Game<Input = I, Snapshot = S>>(self, game: &mut G) {
        match self {
            Self::Save(slot) => slot.checksum_with(G::checksum).store_from(game),
            Self::Load { snapshot, .. } => game.load(snapshot),
            Self::Advance(step) => game.advance(&step),
            Self::Confirm(frame) => game.confirm(&frame),
            Self::Resync(offer) => {
                if !game.accept_resync(offer.frame(), offer.snapshot()) {
                    offer.veto();
                }
            }
            Self::Adopt(offer) => {
                if !game.accept_state(offer.frame(), offer.snapshot()) {
                    offer.veto();
                }
            }
        }
    }
}

/// Another peer's confirmed state, which this one is about to adopt.
pub struct ResyncOffer<'a, S> {
    pub(crate) peer: PeerId,
    pub(crate) frame: Frame,
    pub(crate) snapshot: &'a S,
    pub(crate) is_vetoed: &'a mut bool,
}

impl<S> ResyncOffer<'_, S> {
    /// Whose it is.
    pub fn peer(&self) -> PeerId {
        self.peer
    }

    /// Its frame. In a resync, this peer has confirmed that frame too.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// The state.
    pub fn snapshot(&self) -> &S {
        self.snapshot
    }

    /// Refuses it. After a desync this peer plays on with its own state, and is not offered another
    /// for that desync. A joiner or spectator gets no further.
    pub fn veto(self) {
        *self.is_vetoed = true;
    }
}

/// Where the snapshot of one frame goes.
#[must_use = "a snapshot must be stored in the slot"]
pub struct SaveSlot<'a, S> {
    pub(crate) frame: Frame,
    pub(crate) state: &'a mut SavedState<S>,
}

impl<S> SaveSlot<'_, S> {
    /// The frame being saved.
    pub fn frame(&self) -> Frame {
        self.frame
    }

    /// Has this snapshot compared by the game's own checksum, which is computed only if needed.
    /// Where `checksum` gives `None`, the usual one is used.
    #[inline]
    pub fn checksum_with(self, checksum: fn(&S) -> Option<u64>) -> Self {
        self.state.own_checksum = Some(checksum);
        self
    }

    /// Stores the snapshot.
    pub fn store(self, snapshot: S) {
        self.store_with(|_| snapshot);
    }

    /// Stores what `save` returns. It gets an old snapshot, if there is one, to reuse its buffers.
    #[inline]
    pub fn store_with(self, save: impl FnOnce(Option<S>) -> S) {
        self.state.snapshot = Some(save(self.state.snapshot.take()));
        self.state.frame = Some(self.frame);
    }

    /// Saves in place, since moving a snapshot that holds large arrays would copy them.
    #[inline]
    fn store_from(self, game: &mut impl Game<Snapshot = S>) {
        match &mut self.state.snapshot {
            Some(old) => game.save_over(old),
            empty => *empty = Some(game.save()),
        }
        self.state.frame = Some(self.frame);
    }
}
