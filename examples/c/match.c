/* One peer of a two-player match of game.c, over the built-in UDP.
 *
 *     match host REPLAY            prints the port that it listens on
 *     match join REPLAY PORT       calls the host on this machine
 *
 * Each plays 300 frames with synthetic presses, records them, and verifies its own replay. */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lagstorm.h"

enum { LAST_FRAME = 300, SEED = 7 };

static void fail(const char *message) {
    fprintf(stderr, "error: %s\n", message);
    exit(1);
}

/* Gives whether the call had something to give. */
static bool check(LagstormStatus status) {
    if (status < 0) fail(lagstorm_last_error());
    return status == LAGSTORM_STATUS_OK;
}

/* A struct of zeros, but for its size. */
#define BLANK(name) (memset(&(name), 0, sizeof(name)), (name).size = sizeof(name))

static void *new_instance(const LagstormSetup *setup) {
    void *instance = NULL;
    if (!lagstorm_game()->create(setup, &instance)) fail("the game cannot be made");
    return instance;
}

static LagstormSession *start(const char *host_address) {
    LagstormSetup setup;
    BLANK(setup);
    setup.players = 2;
    setup.seed = SEED;

    /* The host learns the other's address when it calls. */
    LagstormPeer peers[2];
    BLANK(peers[0]);
    BLANK(peers[1]);
    peers[0].udp_address = host_address;

    static const char secret[] = "a real one comes from your matchmaker";
    LagstormConfig config;
    check(lagstorm_config_init(&config, sizeof config));
    config.game = lagstorm_game();
    config.instance = new_instance(&setup);
    config.seed = setup.seed;
    config.peers = peers;
    config.peer_count = 2;
    config.local_peer = host_address ? 1 : 0;
    config.secret = (const uint8_t *)secret;
    config.secret_size = strlen(secret);
    config.udp_listen = "127.0.0.1:0";
    config.records_replay = 1;

    LagstormSession *session;
    check(lagstorm_session_new(&config, &session));
    return session;
}

/* Gives whether the other player is still there. */
static bool handle_events(LagstormSession *session) {
    bool is_there = true;
    LagstormEvent event;
    BLANK(event);
    while (check(lagstorm_session_poll_event(session, &event))) {
        switch (event.kind) {
        case LAGSTORM_EVENT_KIND_STARTED: puts("started"); break;
        case LAGSTORM_EVENT_KIND_DROPPED: is_there = false; break;
        case LAGSTORM_EVENT_KIND_REFUSED:
        case LAGSTORM_EVENT_KIND_DUMP: fail((const char *)event.data); break;
        default: break;
        }
    }
    return is_there;
}

static void record(LagstormSession *session, FILE *file) {
    const uint8_t *bytes;
    size_t size;
    while (check(lagstorm_session_poll_replay(session, &bytes, &size))) {
        if (fwrite(bytes, 1, size, file) != size) fail("the replay cannot be written");
    }
}

static void play(LagstormSession *session, FILE *replay, unsigned habit) {
    LagstormStats stats;
    BLANK(stats);
    while (stats.confirmed_frame < LAST_FRAME && handle_events(session)) {
        uint8_t buttons = (uint8_t)(stats.current_frame / 9 * habit % 16);
        check(lagstorm_udp_update(session, &buttons, sizeof buttons, NULL));
        check(lagstorm_session_stats(session, &stats));
        record(session, replay);
        check(lagstorm_udp_wait(session));
    }
    check(lagstorm_session_leave(session));
    record(session, replay);
    printf("confirmed %" PRIu64 " frames, with %" PRIu64 " rollbacks\n", stats.confirmed_frame, stats.rollbacks);
}

static void verify(FILE *file) {
    size_t size = (size_t)ftell(file);
    uint8_t *bytes = (uint8_t *)malloc(size);
    rewind(file);
    if (!bytes || fread(bytes, 1, size, file) != size) fail("the replay cannot be read");
    LagstormReplay *replay;
    check(lagstorm_replay_new(lagstorm_game(), bytes, size, &replay));
    free(bytes);

    LagstormSetup setup;
    LagstormVerification found;
    BLANK(setup);
    BLANK(found);
    check(lagstorm_replay_setup(replay, &setup));
    check(lagstorm_replay_verify(replay, new_instance(&setup), &found));
    lagstorm_replay_free(replay);
    if (!found.passed) fail("the replay does not verify");
    printf("verified %" PRIu64 " frames\n", found.matched_frames);
}

int main(int count, char **arguments) {
    bool is_host = count == 3 && strcmp(arguments[1], "host") == 0;
    if (!is_host && !(count == 4 && strcmp(arguments[1], "join") == 0)) {
        fail("usage: match host REPLAY, or match join REPLAY PORT");
    }
    char host_address[32];
    if (!is_host) snprintf(host_address, sizeof host_address, "127.0.0.1:%s", arguments[3]);
    LagstormSession *session = start(is_host ? NULL : host_address);
    FILE *replay = fopen(arguments[2], "w+b");
    if (!replay) fail("the replay cannot be made");

    uint16_t port;
    check(lagstorm_udp_port(session, &port));
    printf("listening on port %u\n", (unsigned)port);
    fflush(stdout);

    play(session, replay, is_host ? 5 : 7);
    lagstorm_session_free(session);
    verify(replay);
    return fclose(replay) == 0 ? 0 : 1;
}
