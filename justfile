# Run every scenario, and the drivers and lobby under turmoil. Extra arguments go to `lagstorm run`, as in `just chaos --seeds 100`.
[positional-arguments]
chaos *ARGS:
    cargo run --release --locked -- run scenarios "$@"
    cargo test --locked --test turmoil

# Build the arena's page, and serve it. Extra arguments go to `lagstorm serve`, as in `just play --record`.
[positional-arguments]
play *ARGS: page
    cargo run --release --locked -- serve --page target/page "$@"

# Compile the arena's client to WebAssembly, into target/page. It installs the target with rustup, or else micromamba.
page:
    scripts/wasm-cargo.sh rustc --release --package lagstorm-web --crate-type cdylib
    cargo run --locked --profile tool --package lagstorm-bindgen --features tool -- \
        target/wasm/wasm32-unknown-unknown/release/lagstorm_web.wasm target/page

# Lint the page, and play it in Chromium. It needs Node.js and Chromium.
web: page
    scripts/wasm-cargo.sh clippy --package lagstorm-web -- --deny warnings
    cd engine/web && npm ci --silent && npm run --silent lint
    cargo test --locked --test cli -- --ignored page_

# Train the shipped model anew, on synthetic play.
model OUT="engine/bots":
    rm -rf target/teaching
    cargo run --release --locked --quiet -- run engine/bots/teaching.yaml --keep all --out target/teaching > /dev/null
    cargo run --release --locked --quiet -- train target/teaching --out {{ quote(OUT) }} \
        --about "Trained on synthetic play: that of the heuristic bot."

# Load a server at 20 ticks a second with 1,000 clients in one room, and then with 1,000 rooms of two. Extra arguments go to `lagstorm loadtest`.
[positional-arguments]
load *ARGS:
    cargo build --release --locked --bin lagstorm
    scripts/load.sh 1000 1000 "$@"
    scripts/load.sh 2 2000 "$@"

# Play matches through NATs in network namespaces. It needs Linux, iproute2 and nftables.
nat:
    cargo test --locked --test cli --no-run
    engine/cli/tests/nat.sh cargo test --frozen --test cli -- --ignored nat::

# Build the C example as C and as C++, play it under valgrind, and hunt it. It needs Linux, a C++ compiler and valgrind.
c:
    cargo test --locked --test cli --no-run
    cargo test --locked --test ffi --no-run
    scripts/c-examples.sh

# Build and run the C# example. It needs Mono.
csharp:
    cargo test --locked --test ffi --no-run
    mcs -warnaserror -out:target/tug-of-war.exe engine/ffi/csharp/*.cs examples/csharp/*.cs
    LD_LIBRARY_PATH=target/debug/deps mono target/tug-of-war.exe

# Write engine/ffi/include/lagstorm.h anew.
header:
    LAGSTORM_WRITE_HEADER=1 cargo test --locked --test ffi the_header

# Fail if a crate's public API breaks a program that was written against the commit REV.
semver REV:
    @cargo semver-checks --version > /dev/null 2>&1 || cargo install --locked --debug cargo-semver-checks
    cargo semver-checks --baseline-rev {{ quote(REV) }} --release-type minor --package lagstorm \
        $(printf -- '--package lagstorm-%s ' analyzer authority chaos core link net rollback scenario)

# Install the committed code from git and from its packages, and try both binaries.
install-check:
    scripts/install-check.sh

# Open the reports in Chromium, and the captures in tshark. It needs both.
viewers:
    cargo test --locked --test cli -- --ignored viewers_

# Fuzz one target, or each in turn. It needs a C++ compiler, and uses the address sanitizer if the toolchain is nightly.
fuzz TARGET="all" SECONDS="60":
    #!/usr/bin/env bash
    set -euo pipefail
    cargo fuzz --version > /dev/null 2>&1 || cargo install --debug --locked cargo-fuzz
    sanitizer=$(rustc --version | grep -q nightly && echo address || echo none)
    targets={{ quote(TARGET) }}
    [ "$targets" != all ] || targets=$(cargo fuzz list)
    for target in $targets; do
        [ -f "fuzz/targets/$target.rs" ] || { echo "no target is called $target; there are:" $(cargo fuzz list) >&2; exit 2; }
        inputs=("fuzz/corpus/$target" "fuzz/seeds/$target")
        mkdir -p "${inputs[@]}"
        flags=(-max_total_time={{ quote(SECONDS) }} -max_len=4096 -timeout=10 -entropic_scale_per_exec_time=1 -print_final_stats=1)
        [ "$target" != scenario ] || { inputs+=(scenarios); flags+=(-dict=fuzz/scenario.dict); }
        # Their inputs run so slowly that libFuzzer would take hours to try long ones.
        [[ " client server traffic " != *" $target "* ]] || flags+=(-len_control=0 -max_len=512)
        CARGO_PROFILE_RELEASE_LTO=off cargo fuzz run --sanitizer "$sanitizer" --features libfuzzer --codegen-units 16 \
            "$target" "${inputs[@]}" -- "${flags[@]}"
    done

# Measure Lagstorm beside GGRS, fortress-rollback and turmoil, and fail if it misses a required target. It needs Linux, a C compiler and 4 GB of disk.
bench:
    cargo bench --locked --no-fail-fast --package lagstorm-comparison --package lagstorm --bench table --bench commands

# Time the analyzer beside tshark, and fail if it misses a required target. It needs Linux, tshark and 3 GB of disk.
bench-analyzer:
    cargo bench --locked --package lagstorm --bench analyzer

# Play scenarios over fortress-rollback and over Lagstorm, and print their stalls and bandwidth.
fortress:
    cargo run --release --locked --package lagstorm-comparison --bin fortress

# Score the proxy and the analyzer, and fail if one misses a required target. Name subjects to run only those, as in `just accuracy spikes cheats`.
[positional-arguments]
accuracy *ARGS:
    cargo bench --locked --package lagstorm --bench accuracy -- "$@"

# Run the tests.
test:
    cargo test --locked

# Check formatting, lints and documentation.
lint:
    cargo fmt --check
    cargo clippy --locked --all-targets --features lagstorm-fuzz/binaries,lagstorm-bindgen/tool,lagstorm-canaries/hunt -- --deny warnings
    cargo clippy --locked --package lagstorm-net --no-default-features -- --deny warnings
    RUSTDOCFLAGS="--deny warnings" cargo doc --locked --no-deps --lib

# Accept or reject each snapshot that `just chaos` or `just test` found changed. `just review --accept` asks nothing.
[positional-arguments]
review *ARGS:
    @cargo run --release --locked --quiet -- review "$@"

# Plant each bug of canaries/bugs in turn, and fail unless a hunt catches it. Name some to plant only those, as in `just canaries --seed 5000 trap-10-gap`.
[positional-arguments]
canaries *ARGS:
    cargo run --locked --quiet --package lagstorm-canaries --bin canaries -- "$@"

# Explore every state of the session layer's models, and fail unless each planted bug is caught. Name some models or bugs to run only those.
[positional-arguments]
model-check *NAMES:
    cargo run --locked --quiet --profile model-check --package lagstorm-model -- "$@"

# Test a random sample of the rollback crate's mutants, and fail unless 90% are caught. It needs Python 3.
mutants COUNT="100" SEED="":
    @cargo mutants --version > /dev/null 2>&1 || cargo install --locked --debug cargo-mutants
    @cargo nextest --version > /dev/null 2>&1 || cargo install --locked --debug cargo-nextest
    python3 scripts/mutants.py {{ COUNT }} {{ SEED }}

# Measure line coverage, and fail if any engine crate is under 90%, or the analyzer under 100%. It needs Python 3, and rustup's llvm-tools or else LLVM_COV and LLVM_PROFDATA.
coverage:
    @cargo llvm-cov --version > /dev/null 2>&1 || cargo install --locked --debug cargo-llvm-cov
    @[ -n "${LLVM_COV:-}" ] || rustup component add llvm-tools || { echo "Set LLVM_COV and LLVM_PROFDATA to tools of rustc's LLVM version." >&2; exit 1; }
    @# Some tests kill a process, which may leave half a profile. Its lines then count as not run.
    CARGO_PROFILE_DEV_DEBUG=0 cargo llvm-cov --locked --workspace --failure-mode all --lcov --output-path target/lcov.info
    python3 scripts/coverage.py target/lcov.info
