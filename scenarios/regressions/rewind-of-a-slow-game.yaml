description: A server with slow ticks keeps the whole of `max_rewind`.
mode: authority
duration: 80s
tick_rate: 2
seed: 726
peers: 1
expect: {reached: [rewound]}
