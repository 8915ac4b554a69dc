/* Raindrop-v0 at its default settings, in plain C. An ended env is reset by its next step, as in Gymnasium.
 * It is a baseline for `raingym speed`, and same_scores.py checks it. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { FEATURES = 18, SHOWN = 5, MAX_DROPS = 8, DURATION = 7200, MIN_GAP = 25, MAX_GAP = 55, WARNING = 30, STUN = 45 };
#define FIELD 640.0f
#define CATCHER_Y 600.0f
#define RADIUS 30.0f
#define DROP_RADIUS 6.0f
#define REACH (RADIUS + DROP_RADIUS)
#define THRUST 0.5f
#define GRAVITY 0.04f
#define LIGHTNING_RATE 0.001666667f

typedef struct { float x, y, speed, lands_at; } Drop;
typedef struct {
    uint32_t rng;
    int frame, score, done, strike_at, drop_at, count;
    float x, speed;
    Drop drops[MAX_DROPS]; /* in landing order; the defaults never have more than 7 */
} Env;
typedef struct { int size, frameskip; Env *envs; float *obs, *rewards; uint8_t *terminals; } Batch;

static inline uint32_t next(Env *e) {
    uint32_t r = e->rng;
    r ^= r << 13; r ^= r >> 17; r ^= r << 5;
    return e->rng = r;
}
static inline float uniform(Env *e, float low, float high) { return low + (high - low) * (int)(next(e) >> 8) * 0x1p-24f; }

static inline float time_to_land(float y, float speed) {
    float h = 2 * (CATCHER_Y - y);
    return h > 0 ? h / (speed + sqrtf(speed * speed + GRAVITY * h)) : 0;
}
static void schedule_drop(Env *e) { e->drop_at = e->frame + MIN_GAP + next(e) % (MAX_GAP - MIN_GAP + 1); }
static void schedule_strike(Env *e) {
    e->strike_at = e->frame + (int)(logf(1 - uniform(e, 0, 1)) / logf(1 - LIGHTNING_RATE)) + 1 + WARNING;
}

static void reset(Env *e) {
    e->frame = e->score = e->done = e->count = 0;
    e->x = FIELD / 2;
    e->speed = 0;
    schedule_drop(e);
    schedule_strike(e);
}

static void add_drop(Env *e) {
    Drop d = {0};
    d.x = uniform(e, 30, FIELD - 30);
    d.speed = uniform(e, 1, 2);
    d.lands_at = e->frame + time_to_land(0, d.speed);
    int i = e->count++;
    for (; i > 0 && e->drops[i - 1].lands_at > d.lands_at; i--) e->drops[i] = e->drops[i - 1];
    e->drops[i] = d;
}

static inline void tick(Env *e, float push) {
    e->frame++;
    if (e->frame - e->strike_at >= STUN) schedule_strike(e);
    if (e->frame >= e->strike_at) {
        e->speed = 0;
    } else {
        float a = push * THRUST;
        e->x += e->speed + 0.5f * a;
        e->speed += a;
        if (e->x < RADIUS) { e->x = RADIUS; e->speed = 0; }
        if (e->x > FIELD - RADIUS) { e->x = FIELD - RADIUS; e->speed = 0; }
    }
    for (int i = 0; i < e->count; i++) {
        Drop *d = &e->drops[i];
        d->y += d->speed + 0.5f * GRAVITY;
        d->speed += GRAVITY;
        if (d->y <= CATCHER_Y - REACH) continue;
        float dx = d->x - e->x, dy = d->y - CATCHER_Y;
        int caught = dx * dx + dy * dy < REACH * REACH;
        if (caught || d->y > FIELD + DROP_RADIUS) {
            e->score += caught;
            e->count--;
            memmove(d, d + 1, (e->count - i) * sizeof *d);
            i--;
        }
    }
    if (e->frame >= e->drop_at) { add_drop(e); schedule_drop(e); }
    e->done = e->frame == DURATION;
}

static inline void observe(const Env *e, float *restrict o) {
    memset(o, 0, 2 * SHOWN * sizeof *o);
    int shown = e->count < SHOWN ? e->count : SHOWN;
    for (int i = 0; i < shown; i++) {
        const Drop *d = &e->drops[i];
        float t = d->lands_at - e->frame;
        o[i] = (d->x - e->x) / 256;
        o[SHOWN + i] = (t > 0 ? t : 0) / 64;
    }
    int until = e->strike_at - e->frame;
    o[10] = (e->x - FIELD / 2) / 256;
    o[11] = e->speed / 8;
    o[12] = THRUST;
    o[13] = REACH / 64;
    o[14] = (until > 0 && until <= WARNING ? until : 0) / 32.0f;
    o[15] = (until <= 0 ? until + STUN : 0) / 32.0f;
    o[16] = (DURATION - e->frame) / 8192.0f;
    o[17] = 0;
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
            float push = actions[i] - 1;
            for (int f = 0; f < b.frameskip && !e->done; f++) tick(e, push);
            b.rewards[i] = e->score - before;
        }
        b.terminals[i] = e->done;
        observe(e, b.obs + i * FEATURES);
    }
}
