# Run every scenario, and the drivers and lobby under turmoil. Extra arguments go to `lagstorm run`, as in `just chaos --seeds 100`.
[positional-arguments]
chaos *ARGS:
    cargo run --release --locked -- run scenarios "$@"
    cargo test --locked --test turmoil

# Play matches through NATs in network namespaces. It needs Linux, iproute2 and nftables.
nat:
    cargo test --locked --test cli --no-run
    engine/cli/tests/nat.sh cargo test --frozen --test cli -- --ignored nat::

# Run the tests.
test:
    cargo test --locked

# Check formatting, lints and documentation.
lint:
    cargo fmt --check
    cargo clippy --locked --all-targets -- --deny warnings
    cargo clippy --locked --package lagstorm-net --no-default-features -- --deny warnings
    RUSTDOCFLAGS="--deny warnings" cargo doc --locked --no-deps --lib

# Run the snapshot tests, then accept or reject each snapshot that changed.
review:
    @cargo insta --version > /dev/null 2>&1 || cargo install --locked cargo-insta
    cargo insta test --package lagstorm --test cli
    cargo insta review --workspace
