#!/usr/bin/env bash
# Starts a server with SEATS in each room, and loads it with CLIENTS twice: load.sh SEATS CLIENTS [FLAG...]
set -euo pipefail
lagstorm=${CARGO_TARGET_DIR:-target}/release/lagstorm

exec 3< <(exec "$lagstorm" serve --listen 127.0.0.1:0 --tick-rate 20 --seats "$1" 2> /dev/null)
trap 'kill $!' EXIT
read -r _ _ address <&3
"$lagstorm" loadtest "$address" --clients "$2" --step $(($2 / 2)) --hold 20s --rounds 2 "${@:3}"
