//! A bot in a seat, as an ordinary client: it has a socket, and sees only what it is sent.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::time::Duration;

use lagstorm_bots::{Bot, Sight};
use lagstorm_core::{MAX_DATAGRAM_BYTES, Time};
use lagstorm_games::arena::Controls;
use lagstorm_net::bind_address_for;
use lagstorm_web::{ArenaClient, Session};
use tokio::net::UdpSocket;
use tungstenite::Message;

use crate::clock::Clock;
use crate::farewell::Farewell;
use crate::websocket::Line;

const LOST: &str = "the connection was lost";

pub(crate) enum Transport {
    Socket(Box<Line>),
    Udp(UdpSocket),
}

impl Transport {
    pub(crate) async fn udp(room: SocketAddr) -> io::Result<Self> {
        let socket = UdpSocket::bind(bind_address_for(room)).await?;
        socket.connect(room).await?;
        // Until tokio has seen this, it would not try to send.
        socket.writable().await?;
        Ok(Self::Udp(socket))
    }

    /// Waits until something arrives, and hands it on if it is a datagram.
    async fn receive(&mut self, mut take: impl FnMut(&[u8])) -> Result<(), String> {
        match self {
            Self::Socket(line) => {
                if let Message::Binary(datagram) = next_message(line).await? {
                    take(&datagram);
                }
            }
            Self::Udp(socket) => {
                let mut buffer = [0; MAX_DATAGRAM_BYTES];
                // An error tells of one lost datagram. Silence ends the session in time.
                if let Ok(length) = socket.recv(&mut buffer).await {
                    take(&buffer[..length]);
                }
            }
        }
        Ok(())
    }

    fn send(&mut self, datagram: Vec<u8>) {
        // Whatever breaks a WebSocket shows in reading it, with the server's reason.
        match self {
            Self::Socket(line) => _ = line.send_datagram(datagram),
            Self::Udp(socket) => _ = socket.try_send(&datagram),
        }
    }
}

/// The next message, or why there will be none.
pub(crate) async fn next_message(line: &mut Line) -> Result<Message, String> {
    match line.next().await {
        Ok(Message::Close(Some(frame))) => Err(frame.reason.to_string()),
        Ok(Message::Close(None)) | Err(_) => Err(LOST.to_owned()),
        Ok(message) => Ok(message),
    }
}

fn press(bot: &mut Bot, client: &ArenaClient, now: Time, side: i32) -> Controls {
    let Some((_, &own)) = client.avatar() else { return Controls::default() };
    // Taking the scene also tells the server what a shot was aimed at.
    bot.press(&Sight::new(own, client.scene(now).entities().map(|(_, it)| it), side))
}

/// Plays until `stop` is ready, or fails with the reason that it could not. After each update,
/// `observe` is given the client, and how late the update was.
pub(crate) async fn play(
    mut session: Session,
    mut transport: Transport,
    mut bot: Bot,
    stop: impl Future<Output = ()>,
    mut observe: impl FnMut(&ArenaClient, Duration),
) -> Result<(), String> {
    let (clock, side) = (Clock::start(), session.side());
    let (mut stop, mut alarm) = (pin!(stop), pin!(tokio::time::sleep(Duration::ZERO)));
    loop {
        tokio::select! {
            biased;
            received = transport.receive(|it| session.handle_datagram(clock.now(), it)) => received?,
            () = &mut stop => break,
            () = &mut alarm => {
                let now = clock.now();
                session.update(now, |client| press(&mut bot, client, now, side));
                while let Some(datagram) = session.poll_transmit(now) {
                    transport.send(datagram);
                }
                if let Some(ending) = session.ending() {
                    return Err(ending.to_owned());
                }
                observe(session.client(), alarm.deadline().elapsed());
                alarm.as_mut().reset(clock.instant_of(session.next_wake()));
            }
        }
    }
    session.leave().into_iter().for_each(|datagram| transport.send(datagram));
    if let Transport::Socket(line) = transport {
        line.close(Farewell::Left);
    }
    Ok(())
}
