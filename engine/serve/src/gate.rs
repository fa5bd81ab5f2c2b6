//! Counts who is inside, in all and by source, and keeps both within a limit.

use std::hash::BuildHasher;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use lagstorm_net::serving::source;

use crate::farewell::Farewell;

/// A few sources share a count, but nobody can tell which.
const SOURCE_COUNTS: usize = 16_384;

pub(crate) struct Gate {
    limit: usize,
    limit_per_source: usize,
    inside: AtomicUsize,
    by_source: Vec<AtomicUsize>,
    #[expect(clippy::disallowed_types, reason = "its key must be secret")]
    hasher: std::hash::RandomState,
}

/// One place inside a gate, which is free again when this is dropped.
pub(crate) struct Permit {
    gate: Arc<Gate>,
    source: Option<usize>,
}

fn take(count: &AtomicUsize, limit: usize) -> bool {
    count.fetch_update(Relaxed, Relaxed, |it| (it < limit).then_some(it + 1)).is_ok()
}

impl Gate {
    pub(crate) fn new(limit: usize, limit_per_source: usize) -> Arc<Self> {
        let by_source = (0..SOURCE_COUNTS).map(|_| AtomicUsize::new(0)).collect();
        let (inside, hasher) = Default::default();
        Arc::new(Self { limit, limit_per_source, inside, by_source, hasher })
    }

    pub(crate) fn enter(self: &Arc<Self>, ip: IpAddr) -> Result<Permit, Farewell> {
        if !take(&self.inside, self.limit) {
            return Err(Farewell::TooManyClients);
        }
        let mut permit = Permit { gate: self.clone(), source: None };
        // A proxy in front, or a load test, comes from this machine.
        if !ip.to_canonical().is_loopback() {
            let index = self.hasher.hash_one(source(ip.to_canonical())) as usize % SOURCE_COUNTS;
            if !take(&self.by_source[index], self.limit_per_source) {
                return Err(Farewell::TooManyFromSource);
            }
            permit.source = Some(index);
        }
        Ok(permit)
    }

    pub(crate) fn inside(&self) -> usize {
        self.inside.load(Relaxed)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.gate.inside.fetch_sub(1, Relaxed);
        self.source.map(|index| self.gate.by_source[index].fetch_sub(1, Relaxed));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_limited_by_itself_and_this_machine_is_not() {
        let gate = Gate::new(4, 1);
        let enter = |ip: &str| gate.enter(ip.parse().unwrap());
        let first = [enter("2001:db8::1").unwrap(), enter("::1").unwrap()];
        assert_eq!(enter("2001:db8::2").err(), Some(Farewell::TooManyFromSource));
        let _local = [enter("127.0.0.1").unwrap(), enter("::ffff:127.0.0.1").unwrap()];
        assert_eq!(enter("127.0.0.1").err(), Some(Farewell::TooManyClients));
        drop(first);
        let _again = enter("2001:db8::2").unwrap();
        assert_eq!(gate.inside(), 3);
    }
}
