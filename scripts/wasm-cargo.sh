#!/usr/bin/env bash
# Runs a cargo command for WebAssembly, into target/wasm. It first installs a toolchain if need be.
set -euo pipefail
cd "$(dirname "$0")/.."

wasm=wasm32-unknown-unknown
conda=$PWD/target/tools/wasm
has_target() { [ -d "$(rustc --print target-libdir --target $wasm)" ]; }

[ ! -d "$conda/bin" ] || has_target || PATH="$conda/bin:$PATH"
if ! has_target && ! rustup target add $wasm 2> /dev/null; then
    # rustup is missing, or cannot reach its server.
    if ! command -v micromamba > /dev/null; then
        echo "error: the page needs Rust's $wasm target, and \`rustup target add $wasm\` failed" >&2
        exit 1
    fi
    echo "Installing Rust for $wasm from conda-forge, into target/tools/wasm" >&2
    micromamba create --yes --quiet --prefix "$conda" --channel conda-forge \
        rust=1.96.0 rust-std-$wasm=1.96.0 > /dev/null
    PATH="$conda/bin:$PATH"
fi
exec cargo "$1" --locked --target $wasm --target-dir target/wasm "${@:2}"
