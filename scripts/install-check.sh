#!/usr/bin/env bash
# Installs the committed code in an empty folder, once from git and once from its packages, and
# tries each binary as a new user would.
set -euo pipefail
repository="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT

try() {
    mkdir "$scratch/$1/empty" && cd "$scratch/$1/empty"
    ../bin/lagstorm new && ../bin/lagstorm run my-scenario.yaml
}

cd "$repository"
cargo package --workspace --locked
packages="${CARGO_TARGET_DIR:-$repository/target}/package"
version="$(cargo pkgid lagstorm | sed 's/.*[@#]//')"

cd "$scratch"
export CARGO_TARGET_DIR="$scratch/target"
cargo install --locked --git "file://$repository" lagstorm --root from-git
(try from-git)

# Until the packages are in a registry, each must be told where the others are.
patches=()
for package in "$packages"/lagstorm-*.crate; do
    tar -xzf "$package"
    name="$(basename "$package" "-$version.crate")"
    patches+=(--config "patch.crates-io.$name.path='$scratch/$name-$version'")
done
cargo install --path "lagstorm-$version" "${patches[@]}" --root from-packages
(try from-packages)
