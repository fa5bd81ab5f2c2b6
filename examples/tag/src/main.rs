mod game;

use std::error::Error;
use std::net::SocketAddr;

use game::{Controls, Tag};
use lagstorm_authority::*;
use lagstorm_net::{Driver, bind_address_for, entropy};

fn main() -> Result<(), Box<dyn Error>> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => serve(),
        [server, player, secret] => play(server.parse()?, PlayerId::new(player.parse()?), secret),
        _ => Err("usage: tag [SERVER PLAYER SECRET]".into()),
    }
}

fn serve() -> Result<(), Box<dyn Error>> {
    let mut driver = Driver::bind(["127.0.0.1:0".parse()?])?;
    let (mut server, mut game) = (Server::new(Match::new("tag"), 2, entropy()?)?, Tag::default());
    for player in [0, 1].map(PlayerId::new) {
        let secret = format!("{:032x}", entropy()?);
        server.admit(player, Ticket::new(Key::from_secret(&secret)))?;
        println!("Join with: {} {player} {secret}", driver.local_addr());
    }
    loop {
        driver.serve(&mut server, &mut game);
        while let Some(event) = server.poll_event() {
            match event {
                // A request may be anything, so it is checked against the server's own state.
                ServerEvent::Message { player, bytes, .. }
                    if bytes == b"I won" && game.runners[1 - player.index()].tagged >= 10 =>
                {
                    server.broadcast_message(format!("Player {player} won").as_bytes())?;
                }
                other => println!("{other:?}"),
            }
        }
        driver.wait();
    }
}

fn play(server: SocketAddr, me: PlayerId, secret: &str) -> Result<(), Box<dyn Error>> {
    let mut driver = Driver::bind([bind_address_for(server)])?;
    let key = Key::from_secret(secret);
    let mut client = Client::<Tag, _>::new(Match::new("tag"), server.into(), me, key, entropy()?)?;
    let (rules, mut has_claimed) = (Tag::default(), false);
    loop {
        // A real game draws this scene, and `client.drawn_avatar(now)`.
        let now = driver.now();
        let other = client.scene(now).entities().next().map(|(_, runner)| runner);
        if !has_claimed && other.as_ref().is_some_and(|other| other.tagged >= 10) {
            has_claimed = client.send_message(b"I won").is_ok();
        }
        // This bot runs to and fro, and clicks on the other runner wherever that is drawn.
        let tilt = if now.since(Time::ZERO).as_secs() % 2 == 0 { 8 } else { -8 };
        let controls = Controls { stick: [tilt, 0], zap: other.map(|it| it.at), victim: None };
        driver.play(&mut client, &rules, || controls.clone())?;
        match client.poll_event() {
            Some(ClientEvent::Message { bytes, .. }) => {
                println!("{}", String::from_utf8_lossy(&bytes).escape_debug());
                client.leave();
                driver.send(&mut client);
                return Ok(());
            }
            Some(ClientEvent::Joined) | None => driver.wait(),
            Some(other) => return Err(format!("{other:?}").into()),
        }
    }
}
