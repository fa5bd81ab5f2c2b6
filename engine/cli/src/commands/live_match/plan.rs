//! From `match`'s flags to a match that can work.

use std::collections::BTreeSet;
use std::net::{Ipv6Addr, SocketAddr};

use lagstorm_chaos::LiveSetup;
use lagstorm_net::{Room, RoomCode, Roster, bind_address_for, lan_ports};
use lagstorm_rollback::{Frame, MAX_PLAYERS, PeerId, Role};
use lagstorm_scenario::GameInfo;

use crate::args::net::MatchArgs;

pub(super) struct Plan {
    pub(super) setup: LiveSetup,
    /// The first of these that is free.
    pub(super) listen: Vec<SocketAddr>,
    pub(super) place: Place,
}

pub(super) enum Place {
    Slot(PeerId),
    Room(Box<Room>),
}

enum Who {
    Role(Role),
    Slot(PeerId),
}

impl Plan {
    pub(super) fn new(
        games: &[GameInfo],
        args: &MatchArgs,
        code: &RoomCode,
        entropy: u128,
    ) -> Result<Self, String> {
        let (game, options) = args.game.resolve(games)?;
        let roster = roster(args)?;
        let mut setup = LiveSetup::new(game, roster, code.key());
        (setup.options, setup.seed, setup.inputs) = (options, args.seed, args.inputs);
        (setup.tick_rate, setup.input_delay) = (args.tick_rate, args.input_delay.0);
        setup.max_prediction = args.max_prediction;
        setup.disconnect_timeout = args.disconnect_timeout;
        (setup.on_desync, setup.save_interval) = (args.on_desync, args.save_interval);
        setup.final_frame = final_frame(args)?;
        (setup.rematch, setup.logs_keys) = (args.rematch, args.key_log.is_some());

        let who = who(args.who.as_deref(), code, roster)?;
        let Some(meeting_point) = args.lobby.or(args.lan) else {
            return Self::by_addresses(setup, args, &who);
        };
        let builder = Room::builder(code, roster);
        let builder = match who {
            Who::Role(role) => builder.role(role),
            Who::Slot(slot) => builder.slot(slot),
        };
        let builder = args.name.iter().fold(builder, |builder, name| builder.name(name));
        let any_port = bind_address_for(meeting_point);
        check_reaches(args.listen.unwrap_or(any_port), meeting_point)?;
        let (listen, room) = if args.lobby.is_some() {
            (vec![args.listen.unwrap_or(any_port)], builder.lobby(meeting_point, entropy))
        } else {
            let listen = lan_ports((any_port.ip(), meeting_point.port()).into()).collect();
            (listen, builder.lan(lan_ports(meeting_point), entropy))
        };
        let room = Box::new(room.map_err(|error| error.to_string())?);
        Ok(Self { setup, listen, place: Place::Room(room) })
    }

    fn by_addresses(mut setup: LiveSetup, args: &MatchArgs, who: &Who) -> Result<Self, String> {
        let Who::Slot(slot) = *who else {
            return Err("with --peers, say which slot this process is, as in `--as p1`".to_owned());
        };
        let listen = args.listen.or(args.peers[slot.index()].0).ok_or(
            "this process's own entry in --peers is `unknown`, so it needs --listen".to_owned(),
        )?;
        for (index, peer) in args.peers.iter().enumerate() {
            peer.0
                .filter(|_| index != slot.index())
                .map_or(Ok(()), |to| check_reaches(listen, to))?;
        }
        let mut listed = BTreeSet::new();
        let mut addresses = args.peers.iter().filter_map(|peer| peer.0);
        if let Some(twice) = addresses.find(|a| !listed.insert((a.ip().to_canonical(), a.port()))) {
            return Err(format!(
                "--peers lists {twice} twice, but each slot needs its own address"
            ));
        }
        setup.addresses = Some(args.peers.iter().map(|peer| peer.0.map(Into::into)).collect());
        Ok(Self { setup, listen: vec![listen], place: Place::Slot(slot) })
    }
}

fn final_frame(args: &MatchArgs) -> Result<Option<Frame>, String> {
    match (args.frames, args.save_interval) {
        (Some(frames), interval) if !frames.is_multiple_of(interval.into()) => Err(format!(
            "--frames is {frames}, but only multiples of --save-interval {interval} have a checksum"
        )),
        (frames, _) => Ok(frames.map(Frame::new)),
    }
}

fn check_reaches(listen: SocketAddr, remote: SocketAddr) -> Result<(), String> {
    if remote.port() == 0 || remote.ip().is_unspecified() {
        return Err(format!("nothing can be sent to {remote}"));
    }
    let (from, to) = (listen.ip().to_canonical(), remote.ip().to_canonical());
    if from.is_ipv4() == to.is_ipv4() || from == Ipv6Addr::UNSPECIFIED {
        return Ok(());
    }
    let both = SocketAddr::from((Ipv6Addr::UNSPECIFIED, listen.port()));
    Err(format!("{listen} cannot reach {remote}; `--listen {both}` takes both IPv4 and IPv6"))
}

fn roster(args: &MatchArgs) -> Result<Roster, String> {
    let (listed, others) =
        (args.peers.len(), usize::from(args.with_host) + usize::from(args.spectators));
    let players = match (args.players, listed) {
        (Some(players), _) => players,
        (None, 0) => 2,
        (None, _) => listed.saturating_sub(others).clamp(1, MAX_PLAYERS) as u16,
    };
    let slots = usize::from(players) + others;
    if listed != 0 && listed != slots {
        return Err(format!("the match has {slots} slots, but --peers lists {listed}"));
    }
    if slots < 2 {
        return Err("a match needs a second player, a host or a spectator".to_owned());
    }
    let most_open = players - u16::from(!args.with_host);
    if args.open > most_open {
        return Err(format!("--open is {}, but can be at most {most_open} here", args.open));
    }
    Ok(Roster::players(players).open(args.open).host(args.with_host).spectators(args.spectators))
}

fn who(typed: Option<&str>, code: &RoomCode, roster: Roster) -> Result<Who, String> {
    if code.can_take_a_seat() {
        return named(typed.unwrap_or("player"), roster);
    }
    if roster.slots().all(|slot| roster.role(slot) != Role::Spectator) {
        return Err("--room is a spectator's code, which needs the match's --spectators".to_owned());
    }
    match named(typed.unwrap_or("spectator"), roster)? {
        who @ Who::Role(Role::Spectator) => Ok(who),
        who @ Who::Slot(slot) if roster.role(slot) == Role::Spectator => Ok(who),
        _ => Err("--room is a spectator's code, so --as must be a spectator".to_owned()),
    }
}

fn named(typed: &str, roster: Roster) -> Result<Who, String> {
    let typed = typed.trim().to_lowercase();
    if let Some(slot) = roster.slots().find(|&slot| roster.name(slot) == typed) {
        return Ok(Who::Slot(slot));
    }
    let has_spectators = roster.slots().any(|slot| roster.role(slot) == Role::Spectator);
    match typed.as_str() {
        "player" => Ok(Who::Role(Role::Player)),
        "spectator" if has_spectators => Ok(Who::Role(Role::Spectator)),
        "spectator" => Err("`--as spectator` needs --spectators, on every process".to_owned()),
        "host" => Err("`--as host` needs --with-host, on every process".to_owned()),
        _ => Err(format!(
            "--as is `{typed}`, but must be player, host, spectator, or one of this match's slots: {}",
            super::names(roster, roster.slots())
        )),
    }
}
