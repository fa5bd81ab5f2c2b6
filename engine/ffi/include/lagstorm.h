/* Lagstorm's rollback netcode, for C and C++. docs/c.md is the guide.
 *
 * - A struct starts with its size. Set `size` to its sizeof, even for one that the library fills.
 * - A status below 0 is an error, and `lagstorm_last_error` then gives its message.
 * - A pointer must not be NULL unless it is called optional. Text is UTF-8, and ends with a zero byte.
 * - A handle is for one call at a time, from any thread. A game's function must not use its session.
 * - Later releases add values to these enums, so give each `switch` a `default`.
 *
 * cbindgen writes this file; see CONTRIBUTING.md. */

#ifndef LAGSTORM_H
#define LAGSTORM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32)
#define LAGSTORM_GAME_EXPORT __declspec(dllexport)
#else
#define LAGSTORM_GAME_EXPORT __attribute__((visibility("default")))
#endif

// A game defines this, so that `lagstorm --game-lib` can play it.
#ifdef __cplusplus
extern "C"
#endif
LAGSTORM_GAME_EXPORT const struct LagstormGame *lagstorm_game(void);

// As the `peer` of a message: every other member, and this peer's spectators.
#define LAGSTORM_EVERYONE 4294967295

// As an input delay: follow the measured round trip and jitter.
#define LAGSTORM_AUTO 4294967295

// How a call ended.
enum LagstormStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It did what was asked.
    LAGSTORM_STATUS_OK = 0,
    // There is nothing to give, or nothing is due. It is no error.
    LAGSTORM_STATUS_EMPTY = 1,
    // An argument, or a field of one, is wrong. Nothing has changed.
    LAGSTORM_STATUS_INVALID_ARGUMENT = -1,
    // The handle is in use: by another thread, or by the call that this one came from.
    LAGSTORM_STATUS_BUSY = -2,
    // A function for the built-in UDP was given a session on your own transport, or the reverse.
    LAGSTORM_STATUS_WRONG_TRANSPORT = -3,
    // The operating system refused, as when a port is taken.
    LAGSTORM_STATUS_SYSTEM = -4,
    // The peer is not another one in this match.
    LAGSTORM_STATUS_NO_SUCH_PEER = -5,
    // The peer has too many messages waiting for it. Try again later.
    LAGSTORM_STATUS_BACKED_UP = -6,
    // The bytes are not a replay that this library can play with this game.
    LAGSTORM_STATUS_BAD_REPLAY = -7,
    // The game's `save` or `load` failed. The session cannot tick again, but can leave and be polled.
    LAGSTORM_STATUS_GAME = -8,
    // A bug in Lagstorm. The handle can now only be freed.
    LAGSTORM_STATUS_INTERNAL = -9,
    // The match has a host, and only the host may do this.
    LAGSTORM_STATUS_NOT_THE_HOST = -10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormStatus LagstormStatus;
#else
typedef int32_t LagstormStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a tick did.
enum LagstormTick
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The match has not started, or this peer is waiting to join it.
    LAGSTORM_TICK_CONNECTING = 0,
    // The match moved on, and the local inputs were taken.
    LAGSTORM_TICK_ADVANCED = 1,
    // The match waits for remote input.
    LAGSTORM_TICK_STALLED = 2,
    // This peer has left the match, or was expelled.
    LAGSTORM_TICK_LEFT = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormTick LagstormTick;
#else
typedef uint32_t LagstormTick;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How confirmed states are summed.
enum LagstormChecksum
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The faster one.
    LAGSTORM_CHECKSUM_CRC32 = 0,
    // SHA-256.
    LAGSTORM_CHECKSUM_SHA256 = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormChecksum LagstormChecksum;
#else
typedef uint32_t LagstormChecksum;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Why a peer was dropped.
enum LagstormDropCause
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // A spectator sees that a peer has gone, but not why.
    LAGSTORM_DROP_CAUSE_UNKNOWN = 0,
    // No member heard it for the disconnect timeout.
    LAGSTORM_DROP_CAUSE_TIMED_OUT = 1,
    // It said goodbye.
    LAGSTORM_DROP_CAUSE_LEFT = 2,
    // A new process called from its place in the roster.
    LAGSTORM_DROP_CAUSE_RESTARTED = 3,
    // It dropped us, or another member of our match.
    LAGSTORM_DROP_CAUSE_DROPPED_US = 4,
    // It has decided some drop or join differently.
    LAGSTORM_DROP_CAUSE_SPLIT = 5,
    // It could be reached only through the host, which is gone.
    LAGSTORM_DROP_CAUSE_HOST_LOST = 6,
    // It was put out of the match.
    LAGSTORM_DROP_CAUSE_EXPELLED = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormDropCause LagstormDropCause;
#else
typedef uint32_t LagstormDropCause;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What happened. Each names the fields of `LagstormEvent` that it sets; the others are 0.
enum LagstormEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The handshake with `peer` is done.
    LAGSTORM_EVENT_KIND_CONNECTED = 1,
    // The settings of `peer` differ from ours, as the text in `data` says. It cannot play.
    LAGSTORM_EVENT_KIND_REFUSED = 2,
    // Frames begin on this peer.
    LAGSTORM_EVENT_KIND_STARTED = 3,
    // `peer` has not been heard for half a second. The match may have to wait.
    LAGSTORM_EVENT_KIND_INTERRUPTED = 4,
    // `peer` has been heard again.
    LAGSTORM_EVENT_KIND_RESUMED = 5,
    // The authentic packets of `peer` now come from another address, and ours go there.
    LAGSTORM_EVENT_KIND_ADDRESS_CHANGED = 6,
    // `peer`, which may be this one, is in the match from `frame` on.
    LAGSTORM_EVENT_KIND_JOINED = 7,
    // `peer` is out of the match after `frame`. `value` is a `LagstormDropCause`.
    LAGSTORM_EVENT_KIND_DROPPED = 8,
    // `peer` was dropped, but plays on in a match of its own.
    LAGSTORM_EVENT_KIND_SPLIT = 9,
    // This spectator or joiner now gets the match from `peer`.
    LAGSTORM_EVENT_KIND_FOLLOWING = 10,
    // This spectator or joiner has lost the match, which is over or out of reach.
    LAGSTORM_EVENT_KIND_MATCH_LOST = 11,
    // The spectator `peer` now gets the match from this one.
    LAGSTORM_EVENT_KIND_SPECTATOR_JOINED = 12,
    // The spectator `peer` no longer does.
    LAGSTORM_EVENT_KIND_SPECTATOR_LEFT = 13,
    // The automatic input delay is now `value` frames.
    LAGSTORM_EVENT_KIND_INPUT_DELAY_CHANGED = 14,
    // `peer` has sent the message in `data`.
    LAGSTORM_EVENT_KIND_MESSAGE = 15,
    // This peer has healed a desync with the state that `peer` had at `frame`.
    LAGSTORM_EVENT_KIND_RESYNCED = 16,
    // The state of `peer` could not be adopted, for the reason in `data`.
    LAGSTORM_EVENT_KIND_STATE_REFUSED = 17,
    // `peer` has confirmed a different state. The match plays on, and a dump follows.
    LAGSTORM_EVENT_KIND_DESYNC = 18,
    // The desync with `peer` began at `frame`. `data` is its dump, as JSON: write it to a file.
    LAGSTORM_EVENT_KIND_DUMP = 19,
    // This peer was put out of the match. Its session is over, as after `lagstorm_session_leave`.
    LAGSTORM_EVENT_KIND_EXPELLED = 20,
    // This newcomer's seat is closed. It keeps asking, and joins if the seat is reopened.
    LAGSTORM_EVENT_KIND_SEAT_CLOSED = 21,
    // The seat of `peer` can be taken again.
    LAGSTORM_EVENT_KIND_REOPENED = 22,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormEventKind LagstormEventKind;
#else
typedef uint32_t LagstormEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How far an input can be trusted. A right guess is not simulated again, so the state must not
// depend on whether an input was predicted or confirmed. It may depend on its being absent.
enum LagstormInputStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint8_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // The player really pressed this.
    LAGSTORM_INPUT_STATUS_CONFIRMED = 0,
    // A guess. The frame is simulated again if it turns out wrong.
    LAGSTORM_INPUT_STATUS_PREDICTED = 1,
    // The player is not in the match, and the input is all zeros.
    LAGSTORM_INPUT_STATUS_ABSENT = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormInputStatus LagstormInputStatus;
#else
typedef uint8_t LagstormInputStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What follows a desync, besides the dump.
enum LagstormOnDesync
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // Each peer plays on with its own state.
    LAGSTORM_ON_DESYNC_REPORT = 0,
    // Peers adopt the host's state, or else the commonest.
    LAGSTORM_ON_DESYNC_RESYNC = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormOnDesync LagstormOnDesync;
#else
typedef uint32_t LagstormOnDesync;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a remote player's missing input is guessed.
enum LagstormPredictor
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // As the last one.
    LAGSTORM_PREDICTOR_REPEAT_LAST = 0,
    // As all zeros.
    LAGSTORM_PREDICTOR_NEUTRAL = 1,
    // From what has followed the same inputs before.
    LAGSTORM_PREDICTOR_MARKOV = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormPredictor LagstormPredictor;
#else
typedef uint32_t LagstormPredictor;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a peer does in a match.
enum LagstormRole
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
    // It has one or more players.
    LAGSTORM_ROLE_PLAYER = 0,
    // It has none. All inputs pass through it, and it decides drops.
    LAGSTORM_ROLE_HOST = 1,
    // It watches. The match never waits for it.
    LAGSTORM_ROLE_SPECTATOR = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum LagstormRole LagstormRole;
#else
typedef uint32_t LagstormRole;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A recorded match, and how far it has been watched.
typedef struct LagstormReplay LagstormReplay;

// One peer's part in a match.
typedef struct LagstormSession LagstormSession;

// What an instance of a game starts from.
typedef struct LagstormSetup {
    // The size of this struct.
    uint32_t size;
    // How many players the match has.
    uint32_t players;
    // The same on every peer: seed the game's own randomness with it.
    uint64_t seed;
    // The options that were given, each as `key=value`.
    const char *const *options;
    // How many there are.
    size_t option_count;
    // The `setup_data` of a recorded session, and otherwise empty.
    const char *data;
} LagstormSetup;

// One frame's inputs.
typedef struct LagstormStep {
    // The size of this struct.
    uint32_t size;
    // How many players the match has.
    uint32_t players;
    // The frame whose state this step produces. The first is 1.
    uint64_t frame;
    // Each player's `input_size` bytes, end to end. A remote player's may be any bytes that
    // `validate_input` lets through.
    const uint8_t *inputs;
    // Each player's `LagstormInputStatus`.
    const uint8_t *statuses;
    // The game's `input_size`.
    uint32_t input_size;
    // Not 0 if this frame has been simulated before. Use it to skip cosmetic work only.
    uint32_t is_resimulation;
} LagstormStep;

// A game. Sessions and the harness run the same table.
//
// Pointers that its functions are given last only for the call. No exception or `longjmp` may
// leave one of them.
typedef struct LagstormGame {
    // Set it to `sizeof(LagstormGame)`.
    uint32_t size;
    // The bytes in one player's input, from 1 to 1,024. All zeros is the neutral input.
    uint32_t input_size;
    // The fewest players that a match can have. 0 means 1.
    uint32_t min_players;
    // The most. 0 means 64.
    uint32_t max_players;
    // The game's name, in handshakes, dumps, replays and scenarios.
    const char *name;
    // Optional. Builds that may play each other have the same one.
    const char *build_id;
    // Optional. The options that the game takes, as in `map=dust|ice rounds=1..9`.
    const char *options;
    // Makes an instance at frame 0, or gives false if it cannot. It sets `*instance` to the pointer
    // that the other functions get. A game that lives in globals resets them, and leaves it NULL.
    // Only the harness calls it.
    bool (*create)(const struct LagstormSetup *setup, void **instance);
    // Optional. Frees what `create` made.
    void (*destroy)(void *instance);
    // Simulates one frame. The same state and inputs must give the same state on every machine.
    void (*advance)(void *instance, const struct LagstormStep *step);
    // Gives the size of the state, and writes it to `buffer` if it fits. If not, it is called again
    // with more room. States are compared byte by byte, so leave out pointers and padding. `buffer`
    // starts as zeros. A state may take 64 MiB, but only one under 16 MiB can go to another peer.
    size_t (*save)(void *instance, uint8_t *buffer, size_t capacity);
    // Returns to a saved state. One from another peer or a file may be any bytes at all: give
    // false, and change nothing, for those that `save` could not have written. That refuses a
    // resync or a joiner's state; at any other time it is `LAGSTORM_STATUS_GAME`.
    bool (*load)(void *instance, const uint8_t *state, size_t size);
    // Optional. Writes a saved state as a JSON object, so that dumps can name fields, and gives its
    // length as `snprintf` does. It has no instance, and must check `state` as `load` does. It gives
    // 0 for one that it cannot read.
    size_t (*describe)(const uint8_t *state, size_t size, char *json, size_t capacity);
    // Optional. Called once for each frame, in order, when no rollback can change it any more. Play
    // sounds and grant rewards here. It must not change the simulation. A replay does not call it.
    void (*confirm)(void *instance, const struct LagstormStep *step);
    // Optional. Whether to give up this peer's state for another's, after a desync.
    bool (*accept_resync)(void *instance, uint64_t frame, const uint8_t *state, size_t size);
    // Optional. Whether to start from another peer's state, as a joiner or a spectator. Refuse one
    // that the game's rules could not have led to.
    bool (*accept_state)(void *instance, uint64_t frame, const uint8_t *state, size_t size);
    // Optional. Brings one player's input within what a player could have pressed, in place.
    // `advance` is given no input that has not been through it. It has no instance, must do the
    // same on every machine, and must leave a valid input, such as all zeros, as it is.
    void (*validate_input)(uint8_t *input, size_t size);
} LagstormGame;

// One entry in the roster. With all but `size` zero, it is one player whose address is not known.
typedef struct LagstormPeer {
    // Set it to `sizeof(LagstormPeer)`.
    uint32_t size;
    // A `LagstormRole`.
    uint32_t role;
    // How many players it has. 0 means 1, or for a host or spectator none.
    uint32_t players;
    // If not 0, the match starts without it, and a newcomer can take its place.
    uint32_t is_open;
    // Its address on your own transport: any number but 0, such as a Steam id.
    uint64_t address;
    // Optional. Its address on the built-in UDP, as in `192.0.2.7:7000` or `[::1]:7000`.
    const char *udp_address;
    // Optional. Its name in dumps and replays.
    const char *name;
    // Optional. A secret for this link alone, so that other members cannot forge its packets.
    const uint8_t *secret;
    // Its length.
    size_t secret_size;
} LagstormPeer;

// What a session is built from. Start with `lagstorm_config_init`. All of it is copied.
//
// Peers must agree on the game, the roster, `seed`, `options`, `setup_data`, `tick_rate`,
// `save_interval`, `checksum` and `on_desync`. The handshake names any that differ.
typedef struct LagstormConfig {
    // The size of this struct.
    uint32_t size;
    // This machine's place in `peers`.
    uint32_t local_peer;
    // The game.
    const struct LagstormGame *game;
    // What its functions are given: your game at frame 0. It stays yours, and may be NULL.
    void *instance;
    // The roster, in the same order on every peer. That order numbers peers and players from 0.
    const struct LagstormPeer *peers;
    // How many there are.
    size_t peer_count;
    // What the members of this match share and nobody else can guess, as from a matchmaker.
    const uint8_t *secret;
    // Its length.
    size_t secret_size;
    // Optional. Where the built-in UDP listens, as in `0.0.0.0:7000`; port 0 takes a free one. With
    // NULL, you carry the datagrams.
    const char *udp_listen;
    // The seed that you made the instance with.
    uint64_t seed;
    // The options that you made it with, each as `key=value`. The game must declare them.
    const char *const *options;
    // How many there are.
    size_t option_count;
    // Optional. Whatever else its starting state depends on. Replays keep it for `create`.
    const char *setup_data;
    // Frames in a second: 60 at first.
    uint32_t tick_rate;
    // How many frames later a local press applies: 2.
    uint32_t input_delay;
    // If not 0, the input delay follows the round trip, starting from `input_delay`.
    uint32_t is_input_delay_auto;
    // The deepest rollback, in frames: 8. 0 is lockstep.
    uint32_t max_prediction;
    // A `LagstormPredictor`.
    uint32_t predictor;
    // Frames from one save to the next: 1.
    uint32_t save_interval;
    // How many frames a spectator stays behind: 6.
    uint32_t spectator_delay;
    // How long a peer may be silent before it is dropped: 5,000.
    uint32_t disconnect_timeout_ms;
    // A `LagstormChecksum`.
    uint32_t checksum;
    // A `LagstormOnDesync`.
    uint32_t on_desync;
    // If not 0, the match is recorded for `lagstorm_session_poll_replay`.
    uint32_t records_replay;
    // Leave it 0.
    uint32_t reserved;
    // Optional. A second secret, which can watch the match and cannot take a seat in it. The members
    // set both. A spectator sets only this one, and leaves `secret` empty.
    const uint8_t *spectator_secret;
    // Its length.
    size_t spectator_secret_size;
    // 0 for the first match with these secrets, and one more for each rematch. Sessions with
    // different numbers never meet.
    uint32_t rematch;
    // If not 0, the links' keys are kept for `lagstorm_session_poll_key_log`.
    uint32_t logs_keys;
} LagstormConfig;

// Something that happened in a session.
typedef struct LagstormEvent {
    // Set it to `sizeof(LagstormEvent)`.
    uint32_t size;
    // A `LagstormEventKind`.
    uint32_t kind;
    // A place in the roster.
    uint32_t peer;
    // A number whose meaning depends on the kind.
    uint32_t value;
    // A frame.
    uint64_t frame;
    // Bytes that last until the next event is polled. It is never NULL, and a zero byte follows them.
    const uint8_t *data;
    // How many there are.
    size_t data_size;
} LagstormEvent;

// What playing a replay's inputs again came to.
typedef struct LagstormVerification {
    // Set it to `sizeof(LagstormVerification)`.
    uint32_t size;
    // Not 0 if no frame differs and the file was not edited.
    uint32_t passed;
    // How many checksums were as recorded.
    uint64_t matched_frames;
    // The first frame whose checksum differs, if `has_diverged`.
    uint64_t diverged_frame;
    // Not 0 if one does.
    uint32_t has_diverged;
    // Not 0 if the file has its end. One that is cut off can still pass.
    uint32_t is_whole;
} LagstormVerification;

// Where a session stands, and its totals.
typedef struct LagstormStats {
    // Set it to `sizeof(LagstormStats)`.
    uint32_t size;
    // How many frames later a local press now applies.
    uint32_t input_delay;
    // The newest frame simulated.
    uint64_t current_frame;
    // The newest frame that no rollback can change.
    uint64_t confirmed_frame;
    // When the next tick is due, on the clock that you give a session on your own transport.
    uint64_t next_tick_ns;
    // Times that an earlier state was loaded.
    uint64_t rollbacks;
    // The most frames that one rollback simulated again.
    uint64_t max_rollback;
    // Remote inputs that differed from their guess.
    uint64_t mispredictions;
    // Ticks spent waiting for remote input.
    uint64_t stalled_ticks;
    // Datagrams dropped for not being laid out as Lagstorm's.
    uint64_t malformed_packets;
    // Those from an address that is not that of the peer they name.
    uint64_t foreign_packets;
    // Those that were corrupt, forged, or made with another secret.
    uint64_t unauthentic_packets;
    // Those that were seen before, or too old to tell.
    uint64_t replayed_packets;
    // The bytes now held in the buffers that can grow.
    uint64_t buffered_bytes;
} LagstormStats;

// The condition of the direct link to one peer.
typedef struct LagstormLinkStats {
    // Set it to `sizeof(LagstormLinkStats)`.
    uint32_t size;
    // The share of the peer's recent packets that did not arrive, from 0 to 1.
    float loss;
    // The smoothed round trip, or 0 until there is a sample.
    uint64_t rtt_ns;
    // Its mean deviation.
    uint64_t jitter_ns;
    // Datagrams sent to the peer.
    uint64_t packets_sent;
    // Their bytes, without IP and UDP headers.
    uint64_t bytes_sent;
} LagstormLinkStats;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Gives `config` its size and the defaults. Pass `sizeof(LagstormConfig)`.
LagstormStatus lagstorm_config_init(struct LagstormConfig *config, size_t size);

// Gives the next event, or is empty. None is ever discarded, so call it until then on every tick.
LagstormStatus lagstorm_session_poll_event(struct LagstormSession *session, struct LagstormEvent *event);

// Reads the bytes of a replay file of `game`, or sets `*replay` to NULL.
LagstormStatus lagstorm_replay_new(const struct LagstormGame *game,
                                   const uint8_t *bytes,
                                   size_t size,
                                   struct LagstormReplay **replay);

// Frees a replay, or does nothing with NULL.
LagstormStatus lagstorm_replay_free(struct LagstormReplay *replay);

// Gives what to make a new instance from. Its pointers last until the replay is freed.
LagstormStatus lagstorm_replay_setup(struct LagstormReplay *replay, struct LagstormSetup *setup);

// Plays the whole match on a new `instance`, and compares every checksum.
LagstormStatus lagstorm_replay_verify(struct LagstormReplay *replay,
                                      void *instance,
                                      struct LagstormVerification *verification);

// Plays the next frame on `instance`, which must be new for the first, or is empty at the end. `frame`
// is optional, and gets its number.
LagstormStatus lagstorm_replay_step(struct LagstormReplay *replay, void *instance, uint64_t *frame);

// Builds a session, or sets `*session` to NULL. A restarted process, a newcomer or a late spectator is
// built like any other peer, and joins the match that is under way.
LagstormStatus lagstorm_session_new(const struct LagstormConfig *config, struct LagstormSession **session);

// Frees a session, or does nothing with NULL. The other peers are told only by
// `lagstorm_session_leave`.
LagstormStatus lagstorm_session_free(struct LagstormSession *session);

// Leaves the match, so that the others need not wait for the timeout. The built-in UDP sends the
// goodbye at once; on your own transport, send what is then given. The last events and the end of
// the replay can then be polled.
LagstormStatus lagstorm_session_leave(struct LagstormSession *session);

// Sends up to 64 KiB to a peer, or to `LAGSTORM_EVERYONE`, where it comes as an event: once, and in
// order. It is not tied to any frame, so it must not change the simulation.
LagstormStatus lagstorm_session_send_message(struct LagstormSession *session,
                                             uint32_t peer,
                                             const uint8_t *bytes,
                                             size_t size);

// Puts a member out of the match, and closes its seat until it is reopened. With a host, only the
// host may. Without one this is a vote, and it takes most of the members.
LagstormStatus lagstorm_session_expel(struct LagstormSession *session, uint32_t peer);

// Lets a new process take a seat that was closed. It is decided as `lagstorm_session_expel` is.
LagstormStatus lagstorm_session_reopen(struct LagstormSession *session, uint32_t peer);

// Changes the input delay from the next press on, to a number of frames or to `LAGSTORM_AUTO`.
LagstormStatus lagstorm_session_set_input_delay(struct LagstormSession *session, uint32_t frames);

// Gives the bytes to append to the replay file, or is empty. They pile up until they are taken, and
// last until the next call on this session. After `lagstorm_session_leave` they end the replay.
LagstormStatus lagstorm_session_poll_replay(struct LagstormSession *session,
                                            const uint8_t **bytes,
                                            size_t *size);

// Gives the next line to append to a key log, with its line feed, or is empty. It needs `logs_keys`.
// Whoever has the log can read a capture of this peer's links. The line lasts until the next one.
LagstormStatus lagstorm_session_poll_key_log(struct LagstormSession *session,
                                             const uint8_t **bytes,
                                             size_t *size);

// Gives up the ticks that are overdue. Call it when the process was suspended rather than slow, as
// after a loading pause. The built-in UDP has its own clock, and ignores `now_ns`.
LagstormStatus lagstorm_session_skip_missed_ticks(struct LagstormSession *session, uint64_t now_ns);

// Fills `stats`.
LagstormStatus lagstorm_session_stats(struct LagstormSession *session, struct LagstormStats *stats);

// Fills `stats`, or is empty if there is no direct link to `peer`.
LagstormStatus lagstorm_session_link_stats(struct LagstormSession *session,
                                           uint32_t peer,
                                           struct LagstormLinkStats *stats);

// The message of this thread's latest error, or empty text. It lasts until its next error.
const char *lagstorm_last_error(void);

// The library's version, such as `0.1.0`.
const char *lagstorm_version(void);

// On your own transport: takes a datagram from the address `from`. One that is corrupt, forged or
// replayed is only counted. `now_ns` is your monotonic clock, in nanoseconds from any origin.
LagstormStatus lagstorm_session_handle_datagram(struct LagstormSession *session,
                                                uint64_t now_ns,
                                                uint64_t from,
                                                const uint8_t *bytes,
                                                size_t size);

// On your own transport: runs one tick on the game, or is empty if none is due. Call it until then.
// `inputs` has each local player's `input_size` bytes, end to end. `tick` is optional.
LagstormStatus lagstorm_session_tick(struct LagstormSession *session,
                                     uint64_t now_ns,
                                     const uint8_t *inputs,
                                     size_t size,
                                     LagstormTick *tick);

// On your own transport: gives the next datagram to send and where to, or is empty. Call it until
// then. A datagram has at most 1,200 bytes, which last until the next call on this session.
LagstormStatus lagstorm_session_poll_transmit(struct LagstormSession *session,
                                              uint64_t now_ns,
                                              uint64_t *to,
                                              const uint8_t **bytes,
                                              size_t *size);

// On your own transport: sends a peer's datagrams to `address`, until an authentic one comes from
// elsewhere.
LagstormStatus lagstorm_session_set_address(struct LagstormSession *session, uint32_t peer, uint64_t address);

// On the built-in UDP: receives, runs every tick that is due with these inputs, and sends. It never
// blocks. It is empty if no tick was due; otherwise the optional `tick` says what the last one did.
LagstormStatus lagstorm_udp_update(struct LagstormSession *session,
                                   const uint8_t *inputs,
                                   size_t size,
                                   LagstormTick *tick);

// On the built-in UDP: sleeps until something is due, but for at most a millisecond. A loop that
// waits for the display has no need of it.
LagstormStatus lagstorm_udp_wait(struct LagstormSession *session);

// On the built-in UDP: gives the port that it listens on.
LagstormStatus lagstorm_udp_port(struct LagstormSession *session, uint16_t *port);

// On the built-in UDP: sends a peer's datagrams to `address`, as in `192.0.2.7:7000`, until an
// authentic one comes from elsewhere.
LagstormStatus lagstorm_udp_set_address(struct LagstormSession *session, uint32_t peer, const char *address);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* LAGSTORM_H */
