//! A server and two clients. One end of the first client's link lies: its datagrams are altered, and
//! then sealed again. The second client is a bystander.

#[path = "fleet.rs"]
#[allow(unreachable_pub)]
mod game;

use std::time::Duration;

use arbitrary::Arbitrary;
use game::{Fleet, Helm, MAX_THRUST, Thing, sight};
use lagstorm_authority::*;
use lagstorm_core::connection::Forger;

use crate::edit::{Edit, Few, Recalled, Recording};
use crate::{Reached, Target, script};

/// A client lies to a server.
pub const SERVER: Target = Target {
    name: "server",
    goals: "lie taken, lie refused, rewound, rewind capped, request, rejoined, budget full",
    max_heap_bytes: 16 << 20,
    run: |input| run(input, Liar::Client),
};

/// A server lies to a client.
pub const CLIENT: Target = Target {
    name: "client",
    goals: "lie taken, lie refused, corrected, late snapshot, announcement, rejoined, budget full",
    max_heap_bytes: 16 << 20,
    run: |input| run(input, Liar::Server),
};

const MAX_TICKS: u32 = 1500;
const SETTLING_SECONDS: u32 = 3;

#[derive(Clone, Copy, PartialEq)]
enum Liar {
    Client,
    Server,
}

#[derive(Arbitrary, Debug)]
struct Setup {
    is_slow: bool,
    snapshot_rate: u8,
    has_budget: bool,
    drones: u8,
}

#[derive(Arbitrary, Debug)]
enum Step {
    Run(u8),
    Press {
        thrust: i8,
        is_aiming: bool,
    },
    /// The liar's next few datagrams are altered, and perhaps put on another channel.
    Lie {
        count: u8,
        edits: Few<Edit, 3>,
        channel: Option<u8>,
    },
    /// They are lost instead, and can be delivered later.
    Withhold(u8),
    Deliver(Recalled, Few<Edit, 2>),
    Message(u16),
    Toggle(u8),
    Reconnect,
}

struct Stage {
    liar: Liar,
    rate: u32,
    ticks: u32,
    server: Server<Fleet, usize>,
    fleet: Fleet,
    clients: [Client<Fleet, usize>; 2],
    helm: Helm,
    forger: Forger,
    lie: (u8, Few<Edit, 3>, Option<u8>),
    withheld: u8,
    recording: Recording<Vec<u8>>,
    reached: Reached,
}

fn run(input: &[u8], liar: Liar) -> Reached {
    let (setup, steps): (Setup, Vec<Step>) = script(input);
    let mut stage = Stage::new(&setup, liar);
    stage.run(stage.rate / 2);
    steps.into_iter().for_each(|step| stage.take(step));
    (stage.lie.0, stage.withheld, stage.helm) = (0, 0, Helm::default());
    (0..SETTLING_SECONDS * stage.rate).for_each(|_| stage.tick());

    let bystander = &stage.clients[1];
    assert_eq!(
        bystander.avatar().map(|it| *it.1),
        Some(Thing::Ship { at: [stage.fleet.ships[&1], 0] })
    );
    assert_eq!((bystander.stats().corrections, bystander.stats().rejected.malformed), (0, 0));
    let (server, client) = (stage.server.stats(), stage.clients[0].stats());
    let counts = [
        ("rewound", server.rewinds),
        ("rewind capped", server.capped_rewinds),
        ("budget full", server.deferred_updates),
        ("corrected", client.corrections),
        ("late snapshot", client.late_snapshots),
    ];
    stage.reached.extend(counts.iter().filter(|it| it.1 > 0).map(|it| it.0.to_owned()));
    stage.reached
}

impl Stage {
    fn new(setup: &Setup, liar: Liar) -> Self {
        let rate = if setup.is_slow { 10 } else { 60 };
        let (rules, keys) = (
            Match::new("").tick_rate(rate).log_keys(),
            ["liar", "bystander"].map(Key::from_secret),
        );
        let mut server = Server::new(rules.clone(), 2, 0).unwrap();
        let clients = [0, 1].map(|index: u16| {
            let (player, key) = (PlayerId::new(index), keys[usize::from(index)].clone());
            let ticket =
                Ticket::new(key.clone()).snapshot_rate(5 + u32::from(setup.snapshot_rate % 56));
            let has_budget = setup.has_budget && index == 0;
            server
                .admit(player, if has_budget { ticket.bandwidth_budget(32_000) } else { ticket })
                .unwrap();
            Client::new(rules.clone(), 0, player, key, 1 << 64).unwrap()
        });
        let mut fleet = Fleet::default();
        for id in 0..u32::from(setup.drones % 40) {
            fleet.launch(id, id as f32 / 8.0, [Priority::High, Priority::Low][id as usize % 2]);
        }
        Self {
            liar,
            rate,
            ticks: 0,
            server,
            fleet,
            clients,
            helm: Helm::default(),
            forger: Forger::new(keys[0].clone()),
            lie: (0, Few(Vec::new()), None),
            withheld: 0,
            recording: Recording::new(),
            reached: Reached::new(),
        }
    }

    fn now(&self) -> Time {
        (Duration::from_secs(self.ticks.into()) / self.rate).into()
    }

    fn take(&mut self, step: Step) {
        match step {
            Step::Run(ticks) => self.run(u32::from(ticks % 64)),
            Step::Press { thrust, is_aiming } => self.helm = Helm { thrust, is_aiming },
            Step::Lie { count, edits, channel } => self.lie = (count % 8, edits, channel),
            Step::Withhold(count) => self.withheld = count,
            Step::Deliver(recalled, edits) => {
                if let Some(datagram) = self.recording.get(recalled).cloned() {
                    self.deliver_lie(&datagram, &edits.0, None);
                }
            }
            Step::Message(bytes) => {
                let message = vec![7; usize::from(bytes % 3000)];
                let _ = self.clients[0].send_message(&message);
                let _ = self.server.send_message(PlayerId::new(0), &message);
            }
            Step::Toggle(id) => {
                let flight = self.fleet.drones.get_mut(&u32::from(id % 40));
                flight
                    .into_iter()
                    .for_each(|it| it.priority = it.priority.xor(Some(Priority::Medium)));
            }
            Step::Reconnect => self.clients[0].reconnect(),
        }
    }

    fn run(&mut self, ticks: u32) {
        (0..ticks.min(MAX_TICKS.saturating_sub(self.ticks))).for_each(|_| self.tick());
    }

    fn tick(&mut self) {
        self.ticks += 1;
        let now = self.now();
        while self.server.next_tick() <= now {
            let before = self.fleet.ships.get(&0).copied().unwrap_or(0);
            self.server.tick(now, &mut self.fleet);
            let moved = self.fleet.ships.get(&0).map_or(0, |after| after - before);
            assert!(moved.abs() <= MAX_THRUST.into(), "one tick moved a ship by {moved}");
            for (tick, _) in self.fleet.judged.take() {
                assert!(
                    self.server.current_frame().get() as f64 - tick <= f64::from(self.rate),
                    "it was judged at {tick}"
                );
            }
        }
        while let Some((to, datagram)) =
            self.server.poll_transmit(now).map(|it| (*it.0, it.1.to_vec()))
        {
            self.carry(Liar::Server, to, &datagram);
        }
        for index in 0..2 {
            let (client, helm) =
                (&mut self.clients[index], if index == 0 { self.helm } else { Helm::default() });
            while client.next_tick() <= now {
                client.tick(now, &self.fleet, || helm).unwrap();
            }
            let _drawn = (sight(&client.scene(now)), client.drawn_avatar(now), client.globals());
            while let Some(datagram) =
                self.clients[index].poll_transmit(now).map(|it| it.1.to_vec())
            {
                self.carry(Liar::Client, index, &datagram);
            }
        }
        self.read_events();
    }

    fn read_events(&mut self) {
        while let Some(event) = self.server.poll_event() {
            self.reached.extend(match event {
                ServerEvent::Dropped { player, .. } if player.index() == 1 => panic!("{event:?}"),
                ServerEvent::Message { .. } => Some("request".to_owned()),
                ServerEvent::Joined { .. } if self.ticks > self.rate => Some("rejoined".to_owned()),
                _ => None,
            });
        }
        while let Some(event) = self.clients[0].poll_event() {
            self.reached.extend(
                matches!(event, ClientEvent::Message { .. }).then(|| "announcement".to_owned()),
            );
        }
    }

    fn carry(&mut self, sender: Liar, client: usize, datagram: &[u8]) {
        while let Some(line) = self.clients[0].poll_key_log() {
            self.forger.log.add_line(&line);
        }
        if client != 0 || sender != self.liar {
            self.deliver(sender, client, datagram);
        } else if self.withheld > 0 || self.lie.0 > 0 {
            self.recording.add(datagram[0].into(), datagram.to_vec());
            if self.withheld > 0 {
                self.withheld -= 1;
            } else {
                self.lie.0 -= 1;
                self.deliver_lie(datagram, &self.lie.1.0.clone(), self.lie.2);
            }
        } else {
            self.deliver(sender, client, datagram);
        }
    }

    fn deliver_lie(&mut self, datagram: &[u8], edits: &[Edit], channel: Option<u8>) {
        let Some(mut draft) = self.forger.open(datagram) else { return };
        edits.iter().for_each(|edit| edit.apply(&mut draft.body));
        draft.channel = draft.channel.map(|own| channel.unwrap_or(own));
        let lie = draft.seal();
        let is_taken = self.deliver(self.liar, 0, &lie);
        if lie != datagram {
            self.reached.insert(if is_taken { "lie taken" } else { "lie refused" }.to_owned());
        }
    }

    /// Gives whether it was taken.
    fn deliver(&mut self, sender: Liar, client: usize, datagram: &[u8]) -> bool {
        let rejected =
            |stage: &Self| [stage.server.stats().rejected, stage.clients[client].stats().rejected];
        let (before, now) = (rejected(self), self.now());
        match sender {
            Liar::Client => self.server.handle_datagram(now, &client, datagram),
            Liar::Server => self.clients[client].handle_datagram(now, &0, datagram),
        }
        self.server.check_invariants();
        self.clients[client].check_invariants();
        rejected(self) == before
    }
}
