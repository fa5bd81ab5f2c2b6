description: Some datagrams are damaged in a way that UDP's own checksum does not catch.
duration: 10s
network: {ping: 80ms, corrupt: 1%}
