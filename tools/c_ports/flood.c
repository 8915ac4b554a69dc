/* Flood-v0 at its default settings, in plain C. An ended env is reset by its next step, as in Gymnasium.
 * It is a baseline for `raingym speed`, and same_scores.py checks it. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FEATURES = 42, PUDDLES = 50, BOXES = 10, LEVEL_FRAMES = 300, WAYS = 8, FINEST_CUT = 6 };
#define FIELD 640.0f
#define HALF_BOX 12.0f
#define SPEED 5.0f
#define START_RADIUS 3.0f
#define SAFE_DISTANCE 60.0f
#define SIGHT 64.0f
#define FAR 1e12f
#define D 0.70710678f
static const float WAY_X[WAYS] = {0, D, 1, D, 0, -D, -1, -D}, WAY_Y[WAYS] = {-1, -D, 0, D, 1, D, 0, -D};
static const float MOVE_X[] = {0, 0, D, 1, D, 0, -D, -1, -D}, MOVE_Y[] = {0, -1, -D, 0, D, 1, D, 0, -D};

typedef struct {
    uint32_t rng;
    int score, done, level, frame, boxes;
    float x, y, water, growth;
    float safe; /* the player's clearance is at least this */
    float box_x[BOXES], box_y[BOXES], box_gap[BOXES]; /* gap: to the nearest puddle's centre */
    float puddle_x[PUDDLES], puddle_y[PUDDLES];
} Env;
typedef struct { int size, frameskip; Env *envs; float *obs, *rewards; uint8_t *terminals; } Batch;

static inline float minf(float a, float b) { return a < b ? a : b; }
static inline float maxf(float a, float b) { return a > b ? a : b; }
static inline float clip(float v, float low, float high) { return minf(maxf(v, low), high); }
static inline float sq(float x, float y) { return x * x + y * y; }
static inline float uniform(Env *e, float low, float high) {
    uint32_t r = e->rng;
    r ^= r << 13; r ^= r >> 17; r ^= r << 5;
    e->rng = r;
    return low + (high - low) * (int)(r >> 8) * 0x1p-24f;
}

static inline float gap(const Env *e, float x, float y) {
    float least = FAR;
    for (int p = 0; p < PUDDLES; p++) least = minf(least, sq(e->puddle_x[p] - x, e->puddle_y[p] - y));
    return sqrtf(least);
}

static void lay_level(Env *e) {
    const float keep_off = SAFE_DISTANCE + START_RADIUS;
    e->frame = 0;
    e->water = START_RADIUS;
    e->growth = 0.05f + 0.025f * e->level;
    e->safe = SAFE_DISTANCE;
    for (int p = 0; p < PUDDLES; p++) {
        float x, y;
        do { x = uniform(e, 0, FIELD); y = uniform(e, 0, FIELD); } while (sq(x - e->x, y - e->y) < keep_off * keep_off);
        e->puddle_x[p] = x;
        e->puddle_y[p] = y;
    }
    e->boxes = BOXES;
    for (int b = 0; b < BOXES; b++) {
        e->box_x[b] = uniform(e, HALF_BOX, FIELD - HALF_BOX);
        e->box_y[b] = uniform(e, HALF_BOX, FIELD - HALF_BOX);
        e->box_gap[b] = gap(e, e->box_x[b], e->box_y[b]);
    }
}

static void reset(Env *e) {
    e->score = e->done = e->level = 0;
    e->x = e->y = FIELD / 2;
    lay_level(e);
}

/* A square is under water if its centre is deeper than half its diagonal. One in doubt is cut into four. */
static int covered(const Env *e, float x, float y, float half, int cuts) {
    float depth = e->water - gap(e, x, y), h = half / 2;
    if (depth < 0) return 0;
    if (depth >= 1.41422f * half || cuts == FINEST_CUT) return 1;
    return covered(e, x - h, y - h, h, cuts + 1) && covered(e, x + h, y - h, h, cuts + 1) &&
           covered(e, x - h, y + h, h, cuts + 1) && covered(e, x + h, y + h, h, cuts + 1);
}
static inline float box_clearance(const Env *e, int b) {
    return e->box_gap[b] - e->water;
}
static inline int sunk(const Env *e, int b, float clearance) {
    if (clearance > 0) return 0;
    float x = e->box_x[b], y = e->box_y[b], r = HALF_BOX * (1 - 1.0f / (1 << FINEST_CUT));
    if (gap(e, x - r, y - r) > e->water || gap(e, x + r, y + r) > e->water || /* a dry corner settles most */
        gap(e, x + r, y - r) > e->water || gap(e, x - r, y + r) > e->water) return 0;
    return covered(e, x, y, HALF_BOX, 0);
}
static void remove_box(Env *e, int b) {
    int last = --e->boxes;
    e->box_x[b] = e->box_x[last];
    e->box_y[b] = e->box_y[last];
    e->box_gap[b] = e->box_gap[last];
}

/* The share of the move at which the player first touches a puddle. Above 1 if it never does. */
static float first_touch(const Env *e, float dx, float dy) {
    float first = 2, r2 = e->water * e->water, limit = e->water + SPEED + 0.5f;
    for (int p = 0; p < PUDDLES; p++) {
        float ox = e->puddle_x[p] - e->x, oy = e->puddle_y[p] - e->y, d2 = sq(ox, oy);
        if (d2 > limit * limit) continue;
        if (d2 <= r2) return 0;
        float towards = ox * dx + oy * dy, across = ox * dy - oy * dx, overlap = r2 * sq(dx, dy) - across * across;
        if (towards > 0 && overlap >= 0) first = minf(first, (d2 - r2) / (towards + sqrtf(overlap)));
    }
    return first;
}

static inline void tick(Env *e, float vx, float vy) {
    e->frame++;
    e->water += e->growth;
    float dx = clip(e->x + vx, 0, FIELD) - e->x, dy = clip(e->y + vy, 0, FIELD) - e->y;
    e->safe -= SPEED + e->growth;
    if (e->safe < 0.5f) e->safe = gap(e, e->x, e->y) - e->water - SPEED;
    if (e->safe < 0.5f) {
        float touch = first_touch(e, dx, dy);
        if (touch <= 1) { e->done = 1; dx *= touch; dy *= touch; }
    }
    float mx = e->x + dx / 2, my = e->y + dy / 2, wide = HALF_BOX + fabsf(dx) / 2, tall = HALF_BOX + fabsf(dy) / 2;
    for (int b = 0; b < e->boxes; b++) {
        float ox = e->box_x[b] - mx, oy = e->box_y[b] - my;
        if (sq(ox, oy) > 400) continue; /* half a diagonal and half a move are under 20 */
        if (fabsf(ox) < wide && fabsf(oy) < tall && fabsf(ox * dy - oy * dx) <= HALF_BOX * (fabsf(dx) + fabsf(dy))) {
            e->score += !sunk(e, b, box_clearance(e, b));
            remove_box(e, b--);
        }
    }
    e->x += dx;
    e->y += dy;
    if (!e->done && e->frame >= LEVEL_FRAMES) { e->level++; lay_level(e); }
}

static inline void observe(Env *e, float *restrict o) {
    float x = e->x, y = e->y, left = LEVEL_FRAMES - e->frame, rise = e->growth * left;
    float soon = e->water + 4 * e->growth, seen = soon + SIGHT, matters = maxf(e->water + rise + 56 + 32, seen);
    float squares[PUDDLES], here = FAR;
    int close[PUDDLES], count = 0;
    for (int p = 0; p < PUDDLES; p++) squares[p] = sq(e->puddle_x[p] - x, e->puddle_y[p] - y);
    for (int p = 0; p < PUDDLES; p++) { close[count] = p; count += squares[p] < matters * matters; }

    float room[WAYS], ring_x[2 * WAYS], ring_y[2 * WAYS], ring[2 * WAYS];
    for (int w = 0; w < WAYS; w++) {
        room[w] = SIGHT;
        ring[w] = ring[WAYS + w] = FAR;
        ring_x[w] = clip(x + 20 * WAY_X[w], 0, FIELD);
        ring_y[w] = clip(y + 20 * WAY_Y[w], 0, FIELD);
        ring_x[WAYS + w] = clip(x + 56 * WAY_X[w], 0, FIELD);
        ring_y[WAYS + w] = clip(y + 56 * WAY_Y[w], 0, FIELD);
    }
    for (int c = 0; c < count; c++) {
        float px = e->puddle_x[close[c]], py = e->puddle_y[close[c]], d2 = squares[close[c]];
        here = minf(here, d2);
        for (int w = 0; w < 2 * WAYS; w++) ring[w] = minf(ring[w], sq(ring_x[w] - px, ring_y[w] - py));
        if (d2 >= seen * seen) continue;
        for (int w = 0; w < WAYS; w++) {
            float towards = (px - x) * WAY_X[w] + (py - y) * WAY_Y[w], overlap = towards * towards - (d2 - soon * soon);
            if (towards > 0 && overlap >= 0) room[w] = minf(room[w], maxf(towards - sqrtf(overlap), 0));
        }
    }
    for (int w = 0; w < WAYS; w++) o[w] = room[w] / SIGHT;
    for (int w = 0; w < 2 * WAYS; w++) o[WAYS + w] = clip((sqrtf(ring[w]) - e->water - rise) / 32, -1, 1);

    /* The three nearest boxes. Water only rises, so a box that is found to be sunk is removed. */
    float box[BOXES];
    for (int b = 0; b < BOXES; b++) box[b] = sq(e->box_x[b] - x, e->box_y[b] - y);
    for (int n = 0; n < 3;) {
        float least = FAR, *p = o + 24 + 4 * n;
        int best = -1;
        for (int b = 0; b < e->boxes; b++) {
            best = box[b] < least ? b : best;
            least = minf(box[b], least);
        }
        if (best < 0) { p[0] = p[1] = p[2] = p[3] = 0; n++; continue; }
        float clearance = box_clearance(e, best);
        if (sunk(e, best, clearance)) { remove_box(e, best); box[best] = box[e->boxes]; continue; }
        float distance = maxf(sqrtf(least), 1);
        p[0] = (e->box_x[best] - x) / distance;
        p[1] = (e->box_y[best] - y) / distance;
        p[2] = SIGHT / (SIGHT + distance);
        p[3] = clip(clearance / 32, -1, 1);
        box[best] = FAR;
        n++;
    }
    here = sqrtf(here) - e->water;
    e->safe = minf(here, matters - e->water);
    o[36] = (x - FIELD / 2) / 256;
    o[37] = (y - FIELD / 2) / 256;
    o[38] = left / 256;
    o[39] = minf(4 * e->growth, 8);
    o[40] = clip(here / 32, -1, 1);
    o[41] = clip((here - rise) / 32, -1, 1);
}

Batch *batch_new(int size, int frameskip, float *obs, float *rewards, uint8_t *terminals) {
    Batch *b = malloc(sizeof *b);
    *b = (Batch){size, frameskip, calloc(size, sizeof(Env)), obs, rewards, terminals};
    return b;
}
void batch_free(Batch *b) { free(b->envs); free(b); }

void batch_reset(Batch *b, int seed) {
    srand(seed);
    for (int i = 0; i < b->size; i++) {
        b->envs[i].rng = 2u * rand() + 1;
        reset(&b->envs[i]);
        observe(&b->envs[i], b->obs + i * FEATURES);
    }
}

void batch_step(Batch *batch, const int64_t *actions) {
    const Batch b = *batch;
    for (int i = 0; i < b.size; i++) {
        Env *e = &b.envs[i];
        if (e->done) {
            reset(e);
            b.rewards[i] = 0;
        } else {
            int before = e->score;
            float vx = SPEED * MOVE_X[actions[i]], vy = SPEED * MOVE_Y[actions[i]];
            for (int f = 0; f < b.frameskip && !e->done; f++) tick(e, vx, vy);
            b.rewards[i] = e->score - before;
        }
        b.terminals[i] = e->done;
        observe(e, b.obs + i * FEATURES);
    }
}
