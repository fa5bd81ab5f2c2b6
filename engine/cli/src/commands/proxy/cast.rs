//! Which of a scenario's peers the server is, and which each client or real peer.

use lagstorm_net::proxy::Way;
use lagstorm_report::printable;
use lagstorm_scenario::{LinkChanges, Links, Role, Scenario};

const MAX_LISTED: usize = 4;

pub(super) struct Cast<'a> {
    pub(super) scenario: &'a Scenario,
    /// `None` between peers.
    server: Option<usize>,
    /// The scenario's peers that the seats play, in order.
    parts: Vec<usize>,
}

impl<'a> Cast<'a> {
    pub(super) fn of(scenario: &'a Scenario) -> Self {
        let peers = &scenario.peers;
        let server = (peers.iter().position(|peer| peer.name.eq_ignore_ascii_case("server")))
            .or_else(|| peers.iter().position(|peer| peer.role == Role::Host))
            .or_else(|| peers.iter().rposition(|peer| peer.role == Role::Player));
        Self {
            scenario,
            server,
            parts: (0..peers.len()).filter(|&it| Some(it) != server).collect(),
        }
    }

    /// For so many real peers, and no server.
    pub(super) fn of_peers(scenario: &'a Scenario, count: usize) -> Self {
        Self { scenario, server: None, parts: (0..scenario.peers.len().min(count)).collect() }
    }

    /// The peer that the client in a seat plays, and how many earlier seats play it too.
    fn part(&self, seat: usize) -> (usize, usize) {
        (self.parts[seat % self.parts.len()], seat / self.parts.len())
    }

    /// A link's sender and receiver, each as one of the scenario's peers and which copy of that it is.
    pub(super) fn link(&self, seat: usize, way: Way) -> [(usize, usize); 2] {
        let (own, server) = (self.part(seat), (self.server.unwrap_or_default(), 0));
        match way {
            Way::ToServer => [own, server],
            Way::ToClient => [server, own],
            Way::ToPeer(to) => [own, self.part(to)],
        }
    }

    /// A link's sender and receiver, by name.
    pub(super) fn ends(&self, seat: usize, way: Way) -> [String; 2] {
        let (own, server) = (self.client_name(seat), self.server_name().unwrap_or_default());
        match way {
            Way::ToServer => [own, server.to_owned()],
            Way::ToClient => [server.to_owned(), own],
            Way::ToPeer(to) => [own, self.client_name(to)],
        }
    }

    pub(super) fn server_name(&self) -> Option<&'a str> {
        self.server.map(|server| self.scenario.peers[server].name.as_str())
    }

    pub(super) fn client_name(&self, seat: usize) -> String {
        let (peer, copy) = self.part(seat);
        let name = &self.scenario.peers[peer].name;
        if copy == 0 { name.clone() } else { format!("{name}#{}", copy + 1) }
    }

    /// Whether the proxy has any of these links.
    pub(super) fn uses(&self, links: &Links) -> bool {
        let others = if self.server.is_some() { self.server.as_slice() } else { &self.parts };
        let joins = |a, b| a != b && (links.contains(a, b) || links.contains(b, a));
        self.parts.iter().any(|&part| others.iter().any(|&other| joins(part, other)))
    }

    /// The scenario's changes to the links that the proxy has.
    pub(super) fn link_changes(&self) -> LinkChanges {
        LinkChanges::of(self.scenario, |action| action.links().is_none_or(|links| self.uses(links)))
    }

    pub(super) fn describe(&self) -> String {
        let Some(server) = self.server_name() else {
            return "tell each peer that the others are at the proxy's ports".to_owned();
        };
        let seats = 0..MAX_LISTED.min(self.parts.len() + 1);
        let clients = seats.map(|seat| self.client_name(seat)).collect::<Vec<_>>().join(", ");
        printable(&format!("the server is {server}; clients, in turn, are {clients}, ..."))
    }
}
