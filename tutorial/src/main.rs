mod game;

use std::error::Error;
use std::net::SocketAddr;

use game::{LAST_FRAME, TugOfWar};
use lagstorm_net::{Address, Driver, Room, RoomCode, Roster, bind_address_for, entropy};
use lagstorm_rollback::{Event, Session, SessionBuilder};

type Match = Session<bool, TugOfWar, Address>;

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let (lobby, name, code) = match &args[..] {
        [lobby, name] => (lobby.parse()?, name, RoomCode::new(entropy()?)),
        [lobby, name, code] => (lobby.parse()?, name, code.parse()?),
        _ => return Err("usage: tug-of-war LOBBY NAME [CODE]".into()),
    };
    println!("Room code: {code}");
    let (mut driver, mut session) = connect(lobby, name, &code)?;
    let rope = play(&mut driver, &mut session);
    driver.leave(&mut session);
    println!("The rope ended at {}.", rope?);
    Ok(())
}

fn connect(
    lobby: SocketAddr,
    name: &str,
    code: &RoomCode,
) -> Result<(Driver, Match), Box<dyn Error>> {
    let roster = Roster::players(2);
    let mut driver = Driver::bind([bind_address_for(lobby)])?;
    driver.enter(Room::builder(code, roster).name(name).lobby(lobby, entropy()?)?);
    let me = loop {
        match driver.poll_slot()? {
            Some(slot) => break slot,
            None => driver.wait(),
        }
    };
    println!("You are {}.", roster.name(me));
    let session = SessionBuilder::new("tug-of-war", code.key())
        .build_id(env!("CARGO_PKG_VERSION"))
        .peers(roster.peers(me))
        .build(entropy()?)?;
    Ok((driver, session))
}

fn play(driver: &mut Driver, session: &mut Match) -> Result<i32, Box<dyn Error>> {
    let mut game = TugOfWar::default();
    let rhythm = 200_000_000 + entropy()? as u64 % 200_000_000;
    while session.confirmed_frame().get() < LAST_FRAME {
        // Read the keyboard here. This synthetic player pulls and rests by turns.
        let is_pulling = (driver.now().as_nanos() / rhythm).is_multiple_of(2);
        driver.update(session, &mut game, |_player| is_pulling)?;

        while let Some(event) = session.poll_event() {
            match event {
                Event::Started => println!("Pull!"),
                Event::Dropped { .. } => println!("The other player has gone."),
                Event::Refused { mismatches, .. } => return Err(mismatches[0].to_string().into()),
                Event::Dump { dump, .. } => std::fs::write("desync.json", dump.to_json())?,
                _ => {}
            }
        }

        // Draw `game` here.
        driver.wait();
    }
    Ok(game.rope)
}
