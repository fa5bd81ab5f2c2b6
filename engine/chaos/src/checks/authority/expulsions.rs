//! An expelled client is dropped at once and told why, and its seat stays closed until it is reopened.

use super::Umpire;
use super::bounds::Meter;

impl Umpire<'_> {
    /// An `expel` event begins or ends. Gives whether that closes or reopens the seat.
    pub(crate) fn count_expulsion(&mut self, client: usize, begins: bool) -> bool {
        let was_shut_out = self.is_shut_out(client);
        let events = &mut self.expulsions[client];
        *events = if begins { *events + 1 } else { *events - 1 };
        was_shut_out != self.is_shut_out(client)
    }

    pub(crate) fn is_shut_out(&self, client: usize) -> bool {
        self.expulsions[client] > 0
    }

    /// The server is about to take a client's ticket back.
    pub(crate) fn note_expulsion(&mut self, client: usize) {
        let seat = &mut self.seats[client];
        seat.is_owed_a_goodbye = seat.stay.is_some() && !seat.reading.has_goodbye;
        seat.caller = None;
        seat.is_closed = true;
        for stay in self.stays.iter_mut().filter(|it| it.server == self.awake) {
            stay.has_lost_its_ticket |= self.lives[stay.client].peer == client;
        }
    }

    /// The server has taken it back, and has sent what that made.
    pub(crate) fn check_expulsion(&mut self, client: usize) {
        let (seat, name) = (&self.seats[client], self.name(client));
        if seat.stay.is_some() {
            self.violate("late-drop", format!("still counted {name} after expelling it"));
        } else if seat.is_owed_a_goodbye {
            self.violate("wrong-drop", format!("expelled {name} with no goodbye"));
        }
    }

    /// The server gives a client a new ticket, which has a budget of its own.
    pub(crate) fn note_admission(&mut self, client: usize) {
        let now = self.own().woke_at;
        let seat = &mut self.seats[client];
        (seat.is_closed, seat.meter) = (false, Meter::since(now));
    }
}
