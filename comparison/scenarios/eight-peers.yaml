description: A full lobby with bursts of loss, and no damaged datagrams.
peers: 8
duration: 10s
network: {ping: 80ms, jitter: 15ms, burst_loss: {rate: 5%, length: 5}, duplicate: 2%}
