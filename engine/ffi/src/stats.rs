//! A session's figures, and those of its links.

use lagstorm_gamelib::{Prefixed, prefixed};

use crate::arguments::peer_id;
use crate::handle::with;
use crate::session::Playing;
use crate::{LagstormSession, LagstormStatus};

/// Where a session stands, and its totals.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormStats {
    /// Set it to `sizeof(LagstormStats)`.
    pub size: u32,
    /// How many frames later a local press now applies.
    pub input_delay: u32,
    /// The newest frame simulated.
    pub current_frame: u64,
    /// The newest frame that no rollback can change.
    pub confirmed_frame: u64,
    /// When the next tick is due, on the clock that you give a session on your own transport.
    pub next_tick_ns: u64,
    /// Times that an earlier state was loaded.
    pub rollbacks: u64,
    /// The most frames that one rollback simulated again.
    pub max_rollback: u64,
    /// Remote inputs that differed from their guess.
    pub mispredictions: u64,
    /// Ticks spent waiting for remote input.
    pub stalled_ticks: u64,
    /// Datagrams dropped for not being laid out as Lagstorm's.
    pub malformed_packets: u64,
    /// Those from an address that is not that of the peer they name.
    pub foreign_packets: u64,
    /// Those that were corrupt, forged, or made with another secret.
    pub unauthentic_packets: u64,
    /// Those that were seen before, or too old to tell.
    pub replayed_packets: u64,
    /// The bytes now held in the buffers that can grow.
    pub buffered_bytes: u64,
}

/// The condition of the direct link to one peer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct LagstormLinkStats {
    /// Set it to `sizeof(LagstormLinkStats)`.
    pub size: u32,
    /// The share of the peer's recent packets that did not arrive, from 0 to 1.
    pub loss: f32,
    /// The smoothed round trip, or 0 until there is a sample.
    pub rtt_ns: u64,
    /// Its mean deviation.
    pub jitter_ns: u64,
    /// Datagrams sent to the peer.
    pub packets_sent: u64,
    /// Their bytes, without IP and UDP headers.
    pub bytes_sent: u64,
}

prefixed!(LagstormStats ends with buffered_bytes, LagstormLinkStats ends with bytes_sent);

/// Fills `stats`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_stats(
    session: *mut LagstormSession,
    stats: *mut LagstormStats,
) -> LagstormStatus {
    unsafe {
        with(session, |Playing { session, .. }| {
            let totals = session.stats();
            let figures = LagstormStats {
                size: 0,
                input_delay: session.input_delay(),
                current_frame: session.current_frame().get(),
                confirmed_frame: session.confirmed_frame().get(),
                next_tick_ns: session.next_tick().as_nanos(),
                rollbacks: totals.rollbacks,
                max_rollback: totals.max_rollback,
                mispredictions: totals.mispredictions,
                stalled_ticks: totals.stalled_ticks,
                malformed_packets: totals.rejected.malformed,
                foreign_packets: totals.rejected.foreign,
                unauthentic_packets: totals.rejected.unauthentic,
                replayed_packets: totals.rejected.replayed,
                buffered_bytes: totals.buffered_bytes as u64,
            };
            figures.write_to(stats)?;
            Ok(LagstormStatus::Ok)
        })
    }
}

/// Fills `stats`, or is empty if there is no direct link to `peer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn lagstorm_session_link_stats(
    session: *mut LagstormSession,
    peer: u32,
    stats: *mut LagstormLinkStats,
) -> LagstormStatus {
    unsafe {
        with(session, |Playing { session, .. }| {
            LagstormLinkStats::size_at(stats)?;
            let Some(link) = session.link_stats(peer_id(peer)?) else {
                return Ok(LagstormStatus::Empty);
            };
            let figures = LagstormLinkStats {
                size: 0,
                loss: link.loss,
                rtt_ns: link.rtt.unwrap_or_default().as_nanos() as u64,
                jitter_ns: link.jitter.as_nanos() as u64,
                packets_sent: link.packets_sent,
                bytes_sent: link.bytes_sent,
            };
            figures.write_to(stats)?;
            Ok(LagstormStatus::Ok)
        })
    }
}
