description: A target that was far off, and then stood still, is judged where it is drawn once it changes.
mode: authority
duration: 10s
seed: 2
inputs: mash
peers: [p1, {name: p2, inputs: idle}, p4, p5, p6]
events:
  - {at: 50ms, crash: p5}
  - {at: 50ms, restart: p5}
expect: {reached: [rewound, hit]}
