//! Which machine has which addresses.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use lagstorm_scenario::{Nat, Scenario};

/// Every socket has this port on its own machine. Wireshark takes none of the next thousands for another protocol.
pub(super) const FIRST_PORT: u16 = 50_000;

/// In the same test range as the machines, and none of theirs.
pub(super) const STRANGER: Ipv4Addr = Ipv4Addr::new(198, 19, 0, 1);

/// Addresses end in 1 to this, as `turmoil-net` takes one ending in 255 for a broadcast.
const HOSTS_PER_SUBNET: usize = 250;

/// 198.18.0.0/15 is set aside for network tests.
const PUBLIC: [u8; 2] = [198, 18];
const PRIVATE: [u8; 2] = [10, 0];

fn ip([a, b]: [u8; 2], machine: usize) -> IpAddr {
    let (subnet, last) = (machine / HOSTS_PER_SUBNET, machine % HOSTS_PER_SUBNET + 1);
    Ipv4Addr::new(a, b, subnet as u8, last as u8).into()
}

#[inline]
fn number_in(range: [u8; 2], ip: IpAddr) -> Option<usize> {
    let IpAddr::V4(ip) = ip else { return None };
    let [a, b, subnet, last] = ip.octets();
    let last =
        usize::from(last).checked_sub(1).filter(|&it| it < HOSTS_PER_SUBNET && [a, b] == range)?;
    Some(usize::from(subnet) * HOSTS_PER_SUBNET + last)
}

/// A router has the public address of the first machine behind it, and deals its ports out to them in turn.
pub(super) struct Addresses {
    /// For each machine that is behind a NAT: its line, and its place among the machines there.
    homes: Vec<Option<(usize, usize)>>,
    /// For each line with a NAT.
    machines: Vec<Vec<usize>>,
}

impl Addresses {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let mut machines = vec![Vec::new(); scenario.lines.len()];
        let home = |machine| {
            let line =
                scenario.line_of(machine).filter(|&it| scenario.lines[it].nat != Nat::None)?;
            machines[line].push(machine);
            Some((line, machines[line].len() - 1))
        };
        Self { homes: (0..scenario.machines()).map(home).collect(), machines }
    }

    /// What a machine is known by where no real address matters, and its real one if it has no NAT.
    pub(super) fn nominal(machine: usize) -> SocketAddr {
        (ip(PUBLIC, machine), FIRST_PORT).into()
    }

    /// The machine whose nominal or local address this is.
    #[inline]
    pub(super) fn machine_with(ip: IpAddr) -> Option<usize> {
        number_in(PUBLIC, ip).or_else(|| number_in(PRIVATE, ip))
    }

    /// The line whose NAT a machine is behind.
    #[inline]
    pub(super) fn home(&self, machine: usize) -> Option<usize> {
        self.homes[machine].map(|(line, _)| line)
    }

    /// Whether two machines are behind the same NAT.
    #[inline]
    pub(super) fn are_neighbours(&self, a: usize, b: usize) -> bool {
        self.home(a).is_some() && self.home(a) == self.home(b)
    }

    /// What its socket is bound to.
    pub(super) fn local(&self, machine: usize) -> SocketAddr {
        (ip(if self.homes[machine].is_some() { PRIVATE } else { PUBLIC }, machine), FIRST_PORT)
            .into()
    }

    /// Its first public address, and the distance from each of its public ports to the next.
    pub(super) fn public(&self, machine: usize) -> (SocketAddr, u16) {
        let Some((line, place)) = self.homes[machine] else { return (Self::nominal(machine), 1) };
        let neighbours = &self.machines[line];
        ((ip(PUBLIC, neighbours[0]), FIRST_PORT + place as u16).into(), neighbours.len() as u16)
    }

    /// The machine that `sender` reaches at an address, if the port is open and any NAT lets it through.
    #[inline]
    pub(super) fn machine_at(&self, address: SocketAddr, sender: usize) -> Option<usize> {
        let Some(machine) = number_in(PUBLIC, address.ip()) else {
            let machine = number_in(PRIVATE, address.ip()).filter(|&it| it < self.homes.len())?;
            return (machine != sender && self.are_neighbours(machine, sender)).then_some(machine);
        };
        match *self.homes.get(machine)? {
            None => (machine != sender).then_some(machine),
            // As in Linux, a router's public address does not work from behind it.
            Some((line, 0)) if self.home(sender) != Some(line) => {
                let (neighbours, port) = (&self.machines[line], i32::from(address.port()));
                Some(
                    neighbours[(port - i32::from(FIRST_PORT)).rem_euclid(neighbours.len() as i32)
                        as usize],
                )
            }
            Some(_) => None,
        }
    }
}
