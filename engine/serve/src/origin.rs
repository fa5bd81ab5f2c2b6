//! Which sites' pages may connect.

use std::net::IpAddr;
use std::str::FromStr;

use hyper::header::{HOST, ORIGIN};
use hyper::{HeaderMap, Uri};

/// A site as a browser names it: a scheme, a host and perhaps a port, as in `https://example.com`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Origin {
    is_secure: bool,
    host: String,
    port: u16,
}

impl FromStr for Origin {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let uri: Uri = text.to_ascii_lowercase().parse().ok()?;
            let scheme = uri.scheme_str().filter(|it| ["http", "https"].contains(it))?;
            let (is_secure, host) = (scheme == "https", uri.host()?.to_owned());
            let port = match uri.authority()?.as_str().strip_prefix(&host)? {
                "" if is_secure => 443,
                "" => 80,
                _ => uri.port_u16()?,
            };
            let is_bare = uri.path_and_query()? == "/" && !host.contains('*');
            is_bare.then_some(Self { is_secure, host, port })
        };
        read().ok_or_else(|| "write one site with no path, as in https://example.com".to_owned())
    }
}

impl Origin {
    /// Any other name could be pointed at this server by a stranger's DNS.
    fn cannot_be_rebound(&self) -> bool {
        self.host == "localhost" || self.host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    }
}

/// A browser always names the page's origin; other clients need not.
pub(crate) fn is_allowed(headers: &HeaderMap, listed: &[Origin]) -> bool {
    let Some(origin) = headers.get(ORIGIN) else { return true };
    let Some(origin) = origin.to_str().ok().and_then(|it| it.parse::<Origin>().ok()) else {
        return false;
    };
    let host = headers.get(HOST).and_then(|it| it.to_str().ok()).unwrap_or_default();
    let is_own = format!("http://{host}").parse().as_ref() == Ok(&origin);
    is_own && origin.cannot_be_rebound() || listed.contains(&origin)
}
