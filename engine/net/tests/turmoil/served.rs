//! An authoritative server and its client on the tokio driver.

use std::cell::{Cell, RefCell};
use std::net::SocketAddr;
use std::rc::Rc;

use lagstorm_authority::{Client, ClientEvent, Key, Match, PlayerId, Server, Ticket};
use lagstorm_games::arena::{Arena, Circle, Controls};
use lagstorm_net::Driver;

use crate::world::{Way, World, bind};

const PORT: u16 = 7777;
const ANN: PlayerId = PlayerId::new(0);

/// Ann's circle, as the server has it and as she predicts it.
type Circles = Rc<RefCell<[Option<Circle>; 2]>>;

async fn serve(entropy: u16, circles: Circles) -> turmoil::Result {
    let (mut driver, mut arena) = (Driver::new(bind(Way::Lan, PORT).await?)?, Arena::new(1, 0));
    let mut server = Server::new(Match::new("arena"), 1, entropy.into())?;
    server.admit(ANN, Ticket::new(Key::from_secret("ann")))?;
    loop {
        driver.serve(&mut server, &mut arena);
        circles.borrow_mut()[0] = arena.bout().circles()[0];
        driver.ready().await;
    }
}

/// She runs for the far corner, and calls again whenever she loses the server.
async fn play(entropy: u16, circles: Circles) -> turmoil::Result {
    let mut driver = Driver::new(bind(Way::Lan, 8000 + entropy).await?)?;
    let (server, key) =
        (SocketAddr::from((turmoil::lookup("server"), PORT)), Key::from_secret("ann"));
    let mut client = Client::new(Match::new("arena"), server.into(), ANN, key, entropy.into())?;
    let rules = Arena::new(1, 0);
    loop {
        driver.play(&mut client, &rules, || Controls { stick: [127; 2], ..Controls::default() })?;
        if let Some(ClientEvent::Dropped { .. }) = client.poll_event() {
            client.reconnect();
        }
        circles.borrow_mut()[1] = client.avatar().map(|(_, circle)| *circle);
        driver.ready().await;
    }
}

#[test]
fn a_client_plays_on_after_either_end_restarts_and_after_a_long_partition() {
    let (mut world, circles) = (World::new(Way::Lan, 0, &[]), Circles::default());
    let starts = Rc::new(Cell::new(0));
    let next = move || starts.replace(starts.get() + 1);
    let (entropy, shared) = (next.clone(), circles.clone());
    world.sim.host("server", move || serve(entropy(), shared.clone()));
    let shared = circles.clone();
    world.sim.host("ann", move || play(next(), shared.clone()));
    let assert_in_the_corner = |world: &mut World| {
        circles.take();
        world.run(11);
        let corner = Some([Arena::new(1, 0).side() - 1; 2]);
        assert_eq!(circles.take().map(|it| it.map(|circle| circle.position)), [corner; 2]);
    };
    assert_in_the_corner(&mut world);
    for host in ["ann", "server"] {
        world.sim.bounce(host);
        assert_in_the_corner(&mut world);
    }
    world.sim.partition("ann", "server");
    world.run(6);
    assert_eq!(circles.take(), [None; 2]);
    world.sim.repair("ann", "server");
    assert_in_the_corner(&mut world);
}
