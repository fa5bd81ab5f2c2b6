description: A shot is judged within `max_rewind`, even if that is less than the time between snapshots.
mode: authority
duration: 10s
inputs: mash
peers: 1
session: {snapshot_rate: 10, max_rewind: 50ms}
expect: {reached: [rewound, rewind-capped]}
