// A hidden tab's timers run once a second, and its player would time out. A worker's keep their pace.
setInterval(() => postMessage(null), 4);
