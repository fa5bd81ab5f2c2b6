//! The files that a browser fetches.

use std::io;
use std::path::Path;

use hyper::body::Bytes;
use lagstorm_web::PAGE_FILES;

const GLUE: &str = "client.js";
const WASM: &str = "client_bg.wasm";

/// The client compiled to WebAssembly, and the script that loads it.
#[derive(Clone)]
pub struct Module {
    glue: Bytes,
    wasm: Bytes,
}

impl Module {
    /// What to tell someone who has none.
    pub const HOW_TO_BUILD: &str = "The page's WebAssembly module is not built. In a checkout of \
        Lagstorm, `just play` builds it and serves it; `just page` only builds it, into \
        target/page, for `lagstorm serve --page`.";

    /// Reads it from the folder that `just page` fills.
    ///
    /// # Errors
    /// If a file cannot be read.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let read = |name| {
            let path = folder.join(name);
            std::fs::read(&path).map(Bytes::from).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
            })
        };
        Ok(Self { glue: read(GLUE)?, wasm: read(WASM)? })
    }

    /// A file of the page, and its media type.
    pub(crate) fn file(&self, name: &str) -> Option<(Bytes, &'static str)> {
        let bytes = match name {
            GLUE => self.glue.clone(),
            WASM => self.wasm.clone(),
            _ => Bytes::from(PAGE_FILES.iter().find(|it| it.0 == name)?.1),
        };
        let media_type = match name.rsplit('.').next()? {
            "html" => "text/html; charset=utf-8",
            "css" => "text/css; charset=utf-8",
            "js" => "text/javascript; charset=utf-8",
            _ => "application/wasm",
        };
        Some((bytes, media_type))
    }
}
