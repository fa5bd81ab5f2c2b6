#!/usr/bin/env bash
# Builds examples/c as C and as C++, plays the two against each other, and hunts each.
# It uses what `cargo test` builds, and valgrind unless VALGRIND is set to nothing.
set -euo pipefail
cd "$(dirname "$0")/.."

build="${CARGO_TARGET_DIR:-$PWD/target}"
lagstorm="$build/debug/lagstorm" libraries="$build/debug/deps" out="$build/c"
read -ra valgrind <<< "${VALGRIND-valgrind --quiet --error-exitcode=9 --leak-check=full}"
strict=(-O1 -g -Wall -Wextra -pedantic -Werror -I engine/ffi/include)
c=("${CC:-cc}" -std=c99 "${strict[@]}")
cpp=("${CXX:-c++}" -x c++ -std=c++11 "${strict[@]}")
rm -rf "$out" && mkdir -p "$out"

"${c[@]}" -shared -fPIC -fvisibility=hidden examples/c/game.c -o "$out/c.so"
"${cpp[@]}" -shared -fPIC -fvisibility=hidden examples/c/game.c -o "$out/cpp.so"
"${c[@]}" examples/c/*.c "$libraries/liblagstorm_ffi.a" -lpthread -ldl -lm -o "$out/c-static"
"${cpp[@]}" examples/c/*.c -L "$libraries" -Wl,-rpath,"$libraries" -llagstorm_ffi -o "$out/cpp-shared"

trap 'kill $(jobs -p) 2> /dev/null || true' EXIT
mkfifo "$out/host-output"
timeout 120 "${valgrind[@]}" "$out/c-static" host "$out/host.jsonl" > "$out/host-output" &
exec 3< "$out/host-output"
read -r -u 3 _ _ _ port
timeout 120 "${valgrind[@]}" "$out/cpp-shared" join "$out/guest.jsonl" "$port"
cat <&3
wait $!

"${valgrind[@]}" "$lagstorm" replay "$out/host.jsonl" --game-lib "$out/cpp.so" --in-process
"$lagstorm" diff "$out/host.jsonl" "$out/guest.jsonl" --game-lib "$out/c.so"
for library in c cpp; do
    "$lagstorm" hunt --game-lib "$out/$library.so" --seeds 10 --out "$out/reports" | tail -n 1
done
