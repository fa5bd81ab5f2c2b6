/* Couriers: players run about a grid, and score by carrying a parcel to the depot.
 *
 * Like many C games it keeps its state in globals. Three bugs can be planted with the option `bug`,
 * each of which shows only after a rollback. It compiles as C and as C++. */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "lagstorm.h"

enum { MAX_PLAYERS = 8, SIDE = 8, DEPOT = 0, NOBODY = MAX_PLAYERS };
enum { LEFT = 1, RIGHT = 2, UP = 4, DOWN = 8 };

typedef struct {
    uint32_t x, y, score;
} Courier;

/* It is saved with memcpy, so it has no pointers and no padding. */
typedef struct {
    uint32_t random, players, parcel_x, parcel_y, carrier;
    Courier couriers[MAX_PLAYERS];
} World;

static World world;

static bool plants_desync, plants_crash, plants_hang;
/* The planted bugs: each of these outlives a rollback, or is lost in one. */
static uint32_t unsaved_deliveries;
static Courier *volatile cached_carrier;
static volatile uint64_t animation_frame;

static uint32_t roll(void) {
    world.random = world.random * 1664525u + 1013904223u;
    return (world.random >> 16) % SIDE;
}

static void place_parcel(void) {
    world.carrier = NOBODY;
    world.parcel_x = roll();
    world.parcel_y = roll();
}

static bool has_option(const LagstormSetup *setup, const char *option) {
    for (size_t i = 0; i < setup->option_count; i++) {
        if (strcmp(setup->options[i], option) == 0) return true;
    }
    return false;
}

static bool create(const LagstormSetup *setup, void **instance) {
    *instance = NULL;
    memset(&world, 0, sizeof world);
    world.random = (uint32_t)setup->seed;
    world.players = setup->players;
    place_parcel();
    plants_desync = has_option(setup, "bug=desync");
    plants_crash = has_option(setup, "bug=crash");
    plants_hang = has_option(setup, "bug=hang");
    unsaved_deliveries = 0;
    animation_frame = 0;
    return true;
}

static void move(uint32_t player, uint8_t buttons) {
    Courier *courier = &world.couriers[player];
    courier->x = (courier->x + SIDE + !!(buttons & RIGHT) - !!(buttons & LEFT)) % SIDE;
    courier->y = (courier->y + SIDE + !!(buttons & DOWN) - !!(buttons & UP)) % SIDE;
    if (world.carrier == NOBODY && courier->x == world.parcel_x && courier->y == world.parcel_y) {
        world.carrier = player;
        cached_carrier = courier;
    }
}

static void advance(void *instance, const LagstormStep *step) {
    (void)instance;
    while (plants_hang && animation_frame != step->frame) animation_frame = animation_frame + 1;
    for (uint32_t player = 0; player < step->players; player++) move(player, step->inputs[player]);
    if (world.carrier == NOBODY) return;

    Courier *carrier = plants_crash ? cached_carrier : &world.couriers[world.carrier];
    if (carrier->x == DEPOT) {
        carrier->score += plants_desync ? ++unsaved_deliveries : 1;
        place_parcel();
    }
}

static size_t save(void *instance, uint8_t *buffer, size_t capacity) {
    (void)instance;
    if (capacity >= sizeof world) memcpy(buffer, &world, sizeof world);
    return sizeof world;
}

/* A state may come from another machine, so whatever is used as an index is checked. */
static bool read_world(const uint8_t *state, size_t size, World *out) {
    if (size != sizeof *out) return false;
    memcpy(out, state, size);
    return out->players <= MAX_PLAYERS && out->carrier <= NOBODY;
}

static bool load(void *instance, const uint8_t *state, size_t size) {
    (void)instance;
    World saved;
    if (!read_world(state, size, &saved)) return false;
    world = saved;
    cached_carrier = NULL;
    return true;
}

typedef struct {
    char *text;
    size_t capacity, length;
} Json;

/* It goes on counting when the text no longer fits. */
static void append(Json *json, const char *format, ...) {
    size_t at = json->length < json->capacity ? json->length : json->capacity;
    va_list arguments;
    va_start(arguments, format);
    json->length += (size_t)vsnprintf(json->text + at, json->capacity - at, format, arguments);
    va_end(arguments);
}

static size_t describe(const uint8_t *state, size_t size, char *text, size_t capacity) {
    World saved;
    if (!read_world(state, size, &saved)) return 0;
    Json json = {text, capacity, 0};
    append(&json, "{\"couriers\": [");
    for (uint32_t i = 0; i < saved.players; i++) {
        const Courier *it = &saved.couriers[i];
        append(&json, "%s{\"x\": %" PRIu32 ", \"y\": %" PRIu32 ", \"score\": %" PRIu32 "}",
               i ? ", " : "", it->x, it->y, it->score);
    }
    append(&json, "], \"parcel\": {\"x\": %" PRIu32 ", \"y\": %" PRIu32 ", \"carrier\": %" PRIu32 "}",
           saved.parcel_x, saved.parcel_y, saved.carrier);
    append(&json, ", \"random\": %" PRIu32 "}", saved.random);
    return json.length;
}

const LagstormGame *lagstorm_game(void) {
    static LagstormGame game;
    game.size = sizeof game;
    game.name = "couriers";
    game.build_id = "1";
    game.input_size = 1;
    game.max_players = MAX_PLAYERS;
    game.options = "bug=none|desync|crash|hang";
    game.create = create;
    game.advance = advance;
    game.save = save;
    game.load = load;
    game.describe = describe;
    return &game;
}
