description: >
  A client wakes to an answer from a server that has since restarted. The round trip that it
  measures includes its sleep, and must not put off its calling again.
mode: authority
duration: 18s
seed: 7003
peers: 1
session: {disconnect_timeout: 1s}
events:
  - {at: 20ms, for: 7.98s, freeze: p1}
  - {at: 50ms, crash: server}
  - {at: 50ms, restart: server}
expect: {never_played: allowed, playing: [server, p1], reached: [joined]}
