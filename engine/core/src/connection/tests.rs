//! Two ends, and scripted orders of packets between them.
