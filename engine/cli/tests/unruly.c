/* A game that sums its inputs, and misbehaves in the way that its option or its macros ask. */

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lagstorm.h"

typedef struct {
    uint32_t sum, slips, confirmed, strays;
    char fault[32];
} Game;

static bool create(const LagstormSetup *setup, void **instance) {
    Game *game = calloc(1, sizeof *game);
    if (setup->option_count) sscanf(setup->options[0], "fault=%31s", game->fault);
    if (strcmp(game->fault, "create") == 0) abort();
    *instance = game;
    return strcmp(game->fault, "unmade") != 0;
}

static bool has(const Game *game, const char *fault) { return strcmp(game->fault, fault) == 0; }

static int descend(volatile int depth) { return depth < 0 ? 0 : descend(depth + 1) + depth; }

static void advance(void *instance, const LagstormStep *step) {
    Game *game = instance;
    for (uint32_t i = 0; i < step->players * step->input_size; i++) game->sum += step->inputs[i];
    game->slips += game->strays;
    if (has(game, "print")) puts("not JSON"), fputs("chatter\n", stderr), fflush(stdout);
    for (uint32_t i = 0; i < step->players; i++) assert(!has(game, "odd") || step->inputs[2 * i] % 2 == 0);
    if (step->frame != 30) return;
    if (has(game, "slip")) game->slips += step->is_resimulation;
    if (has(game, "exit")) fputs("\x1b[2Jgoodbye\n", stderr), exit(3);
    if (has(game, "read")) assert(getchar() == EOF);
    if (has(game, "overflow")) game->sum += (uint32_t)descend(0);
    assert(!has(game, "assert") || step->inputs[0] % 2);
    assert(!has(game, "assert") || step->inputs[0] % 2 == 0);
}

static size_t save(void *instance, uint8_t *buffer, size_t capacity) {
    if (has(instance, "huge")) return (size_t)1 << 30;
    if (has(instance, "growing")) return capacity + 1;
    if (capacity >= 8) memcpy(buffer, instance, 8);
    return 8;
}

static bool load(void *instance, const uint8_t *state, size_t size) {
    if (size == 8) memcpy(instance, state, 8);
    return size == 8 && !has(instance, "load");
}

static void confirm(void *instance, const LagstormStep *step) {
    Game *game = instance;
    if (has(game, "confirm") && ++game->confirmed == 30) exit((int)step->frame);
    if (has(game, "once") && fopen("has-crashed", "wx")) abort();
    if (has(game, "stray") && step->frame == 30 && fopen("has-strayed", "wx")) game->strays = 1;
}

static bool accept_resync(void *instance, uint64_t frame, const uint8_t *state, size_t size) {
    return frame > 0 && state && size == 8 && !has(instance, "veto");
}

static bool accept_state(void *instance, uint64_t frame, const uint8_t *state, size_t size) {
    if (has(instance, "join")) exit(4);
    return frame > 0 && state && size == 8;
}

#ifdef VALIDATION
static void validate_input(uint8_t *input, size_t size) {
    assert(size == 2);
    VALIDATION;
}
#endif

#ifdef DESCRIPTION
static size_t describe(const uint8_t *state, size_t size, char *json, size_t capacity) {
    (void)size;
    return (size_t)snprintf(json, capacity, "%s", DESCRIPTION);
}
#endif

const LagstormGame *lagstorm_game(void) {
    static LagstormGame game = {
        .size = sizeof game,
        .name = "unruly",
        .input_size = 2,
        .options = "fault=create|unmade|read|overflow|print|slip|exit|assert|huge|growing|load|confirm|once|stray|veto|join|odd rounds=1..9",
        .create = create,
        .destroy = free,
        .advance = advance,
        .save = save,
        .load = load,
        .confirm = confirm,
        .accept_resync = accept_resync,
        .accept_state = accept_state,
#ifdef VALIDATION
        .validate_input = validate_input,
#endif
#ifdef DESCRIPTION
        .describe = describe,
#endif
    };
#ifdef SPOIL
    SPOIL;
#endif
    return &game;
}
