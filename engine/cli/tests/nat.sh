#!/usr/bin/env bash
# Builds a small internet, and runs the command in its arguments beside it.
#
# The namespace `internet` has 203.0.113.1. Four homes hang off it, each a router with the machines
# HOME-1 and HOME-2 behind it. The `easy` routers keep a socket's port for every destination, and
# the `hard` ones pick a new one for each. All drop what nobody inside has asked for.
#
# It all lives in a mount and process namespace of this script's own. So it touches nothing of the
# machine's network, and is gone when the script ends, however it ends.
set -euo pipefail
PATH="$PATH:/usr/sbin:/sbin"

refuse() {
    echo "error: $1" >&2
    exit 2
}

if [ "${1:-}" != --inside ]; then
    [ "$(uname)" = Linux ] || refuse "the NAT tests need Linux's network namespaces"
    for need in ip:iproute2 nft:nftables unshare:util-linux; do
        command -v "${need%:*}" > /dev/null ||
            refuse "the NAT tests need \`${need%:*}\`; install the package ${need#*:}"
    done
    isolate=(unshare --net --mount --pid --fork --kill-child --mount-proc)
    [ "$(id -u)" = 0 ] || isolate+=(--map-root-user)
    "${isolate[@]}" true 2> /dev/null ||
        refuse "this user may not make namespaces; run as root, or allow unprivileged user namespaces"
    exec "${isolate[@]}" "$0" --inside "$@"
fi
shift
[ $$ = 1 ] || refuse "--inside is for the script's own use"
trap 'exit 130' INT TERM
trap 'refuse "could not build the test network; the kernel needs veth, bridges and NAT"' ERR

mount -t tmpfs tmpfs /run

add_switch() { # namespace, address
    ip netns add "$1"
    ip -n "$1" link set lo up
    ip -n "$1" link add switch type bridge
    ip -n "$1" address add "$2/24" dev switch
    ip -n "$1" link set switch up
}

plug() { # namespace, its address, the switch's namespace, the switch's address
    ip -n "$1" link add uplink type veth peer name "$1" netns "$3"
    ip -n "$3" link set "$1" master switch up
    ip -n "$1" address add "$2/24" dev uplink
    ip -n "$1" link set uplink up
    ip -n "$1" route add default via "$4"
}

add_home() { # name, public address, flags for masquerade
    add_switch "$1" 10.0.0.254
    plug "$1" "$2" internet 203.0.113.1
    ip netns exec "$1" sh -c 'echo 1 > /proc/sys/net/ipv4/ip_forward'
    ip netns exec "$1" nft -f - << EOF
table ip home {
    chain outgoing { type nat hook postrouting priority srcnat; oifname uplink masquerade $3; }
    chain incoming { type filter hook prerouting priority filter; iifname uplink ct state new drop; }
}
EOF
    for machine in 1 2; do
        ip netns add "$1-$machine"
        ip -n "$1-$machine" link set lo up
        plug "$1-$machine" "10.0.0.$machine" "$1" 10.0.0.254
    done
}

set -E
add_switch internet 203.0.113.1
add_home easy-a 203.0.113.11 ""
add_home easy-b 203.0.113.12 ""
add_home hard-a 203.0.113.21 fully-random
add_home hard-b 203.0.113.22 fully-random
trap - ERR

"$@" &
wait $!
