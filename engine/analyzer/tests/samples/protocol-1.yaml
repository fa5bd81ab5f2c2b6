format: 1
name: tanks
byte_order: little
match: {port: 7777, bytes: 54 4b}
version: {at: 2, as: u8, mask: 0xf0, expect: 3}
type: {at: 2, as: u8, mask: 0x0f, names: {0: hello, 1: input, 2: state}, handshakes: hello}
session: {at: 3, as: u32}
sequence: {at: 7, as: u16}
ack: {at: 9, as: u16}
ack_delay: {at: 11, as: u8, unit: 1ms}
timestamp: {at: 12, as: u32, unit: 1ms}
update: {at: 16, as: u24, copies: 3, in: input}
payload: {at: 19, trailer: 4}
input: {at: 19, length: 2, in: input}
values:
  - {name: x, at: 21, as: f32, min: -500, max: 500, max_change: 12, in: input}
