//! Which of a scenario's peers the server is, and which each client.

use lagstorm_report::printable;
use lagstorm_scenario::{Links, Role, Scenario};

const MAX_LISTED: usize = 4;

pub(super) struct Cast<'a> {
    pub(super) scenario: &'a Scenario,
    pub(super) server: usize,
    /// Every other peer, in order.
    clients: Vec<usize>,
}

impl<'a> Cast<'a> {
    pub(super) fn of(scenario: &'a Scenario) -> Self {
        let peers = &scenario.peers;
        let server = (peers.iter().position(|peer| peer.name.eq_ignore_ascii_case("server")))
            .or_else(|| peers.iter().position(|peer| peer.role == Role::Host))
            .or_else(|| peers.iter().rposition(|peer| peer.role == Role::Player))
            .expect("a scenario has a player");
        Self { scenario, server, clients: (0..peers.len()).filter(|&it| it != server).collect() }
    }

    /// The peer that the client in a seat plays, and how many earlier seats play it too.
    pub(super) fn part(&self, seat: usize) -> (usize, usize) {
        (self.clients[seat % self.clients.len()], seat / self.clients.len())
    }

    pub(super) fn server_name(&self) -> &'a str {
        &self.scenario.peers[self.server].name
    }

    pub(super) fn client_name(&self, seat: usize) -> String {
        let (peer, copy) = self.part(seat);
        let name = &self.scenario.peers[peer].name;
        if copy == 0 { name.clone() } else { format!("{name}#{}", copy + 1) }
    }

    /// Whether any of these links is between a client and the server.
    pub(super) fn uses(&self, links: &Links) -> bool {
        let is_used = |&it| links.contains(it, self.server) || links.contains(self.server, it);
        self.clients.iter().any(is_used)
    }

    pub(super) fn describe(&self) -> String {
        let seats = 0..MAX_LISTED.min(self.clients.len() + 1);
        let clients = seats.map(|seat| self.client_name(seat)).collect::<Vec<_>>().join(", ");
        let server = self.server_name();
        printable(&format!("the server is {server}; clients, in turn, are {clients}, ..."))
    }
}
