//! All the members that remain drop a peer at one frame, the newest that any of them holds.

use super::Referee;

impl Referee {
    /// Comes before the drop is recorded.
    pub(super) fn check_cut(&mut self, life: usize, dropped: usize, last_frame: u64) {
        if self.peers[dropped].players == 0 {
            return;
        }
        let other_cut = self.survivors(life, dropped).find_map(|it| {
            let theirs = self.cut_by(it, life, dropped).filter(|&cut| cut != last_frame)?;
            Some(format!("{} cut it at frame {theirs}", self.peer_of(it).name))
        });
        let newer_input = || {
            let (held, holder) = self.newest_held(life, dropped).filter(|it| it.0 > last_frame)?;
            Some(format!("{} held its frame {held}", self.peer_of(holder).name))
        };
        if let Some(fact) = other_cut.or_else(newer_input) {
            let name = self.name(dropped).to_owned();
            let what = format_args!("cut {name} at frame {last_frame}, though {fact}");
            self.violate(life, "wrong-cut", what);
        }
    }

    /// `life` and the members that stay with it, as neither has cause to drop the other.
    fn survivors(&self, life: usize, dropped: usize) -> impl Iterator<Item = usize> {
        let stays = move |it: usize| {
            let [ours, theirs] = [life, it].map(|it| self.lives[it].peer);
            theirs != dropped
                && self.peer_of(it).is_member()
                && self.are_together(life, it)
                && !(self.may_drop(life, theirs) || self.may_drop(it, ours))
        };
        self.running().filter(move |&it| it == life || stays(it))
    }

    /// Where `other` has cut the very process that `life` is dropping, if it has.
    fn cut_by(&self, other: usize, life: usize, dropped: usize) -> Option<u64> {
        let [ours, theirs] = [life, other].map(|it| &self.lives[it].seats[dropped].changes);
        let position = match ours.last() {
            Some(join) => theirs.iter().position(|change| change == join)? + 1,
            None => [life, other]
                .iter()
                .all(|&it| self.lives[it].first_frame == Some(1))
                .then_some(0)?,
        };
        theirs.get(position).filter(|change| !change.is_present).map(|change| change.from - 1)
    }

    /// The newest input of a process that has gone which a survivor is sure to have taken, and who.
    ///
    /// Nothing is taken from a suspect, so this is known only if nobody had been lost before. Nor is
    /// anything taken past the last frame of a process that is being expelled.
    fn newest_held(&self, life: usize, dropped: usize) -> Option<(u64, usize)> {
        let mut occupants = self.occupants(life, dropped);
        let gone = occupants.next().filter(|&it| !self.lives[it].is_running())?;
        let ours = &self.lives[life];
        let members = || (0..self.peers.len()).filter(|&peer| ours.counts(peer));
        let has_kept_contact = |it: usize| {
            let listener = &self.lives[it];
            members().filter(|&peer| peer != listener.peer && self.decider(it, peer).is_none()).all(
                |peer| {
                    !listener.hearing[peer].has_ever_lapsed()
                        && (peer == dropped || !self.is_timed_out(it, peer))
                },
            )
        };
        let survivors: Vec<usize> = self.survivors(life, dropped).collect();
        let is_plain = ours.is_session
            && occupants.next().is_none()
            && !self.lives[gone].is_unwanted
            && survivors.len() + 1 == members().count()
            && survivors.iter().copied().chain([gone]).all(has_kept_contact);
        let held = |&it: &usize| Some((self.inputs_surely_taken(it, gone)?, it));
        survivors.iter().filter(|_| is_plain).filter_map(held).max()
    }
}
