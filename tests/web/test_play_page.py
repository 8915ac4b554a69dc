"""The page on which to play, in real Chromium."""

import functools
import json

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers import trajectories
from helpers.browser import PHONE, is_blank, pixels_of
from helpers.firefly import firefly
from raingym.arcade.audio import synth
from raingym.engine.records import as_bytes
from raingym.web import pages

pytestmark = pytest.mark.needs("chromium")

# What `trajectories.scripted_checksum` hashes, from the page's engine and with a slot's next episode after each ending.
PINNED_PLAY = """async ({ id, start, slots, actions }) => {
  const game = data.games.find((each) => each.id === id), parts = [fromHex(start)];
  const engines = slots.map((slot) => new Engine(game).begin(fromHex(slot), -1n));
  const tables = () => engines.map((engine) => (engine.call(DESCRIBE), engine.table.slice()));
  const info = () => [
    BigInt64Array.from(engines, (engine) => BigInt(engine.score)),
    BigInt64Array.from(engines, (engine) => engine.seed),
    Uint8Array.from(engines, (engine) => engine.isSuccess),
  ];
  parts.push(...tables(), ...info());
  for (const row of JSON.parse(actions)) {
    const rewards = Float64Array.from(engines, (engine, slot) => {
      if (engine.isOver) return engine.begin([], -1n) && 0;
      const { score, steps } = engine;
      engine.playAll(() => (engine.steps === steps ? row[slot] : null));
      return engine.score - score;
    });
    parts.push(...tables(), rewards, Uint8Array.from(engines, (engine) => engine.isOver));
    parts.push(new Uint8Array(slots.length), ...info());
  }
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.byteLength, 0)); // a Blob of so many is slow
  parts.reduce((at, part) => (bytes.set(new Uint8Array(part.buffer), at), at + part.byteLength), 0);
  return [...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))];
}"""
PICTURE = """({ id, record }) => {
  const game = data.games.find((each) => each.id === id), painter = new Painter(640);
  presenterFor(new Engine(game).restore({ record: fromHex(record) }), game.benchmark).drawPicture(painter);
  return painter.canvas.toDataURL();
}"""
RACE_STEPS = 40


def races_of(env_id):
    """The real agents would take long, and these stop early."""
    replays = raingym.record(lambda _: 2, env_id, seeds=[5, 6], max_episode_steps=RACE_STEPS)
    return {"random": replays} if env_id in ("RaindropSurvival-v0", "FloodNight-v0", "BoomshineClassic-v0") else {}


@functools.cache
def every_game():
    return pages.play_page(raingym.IDS, races_of)


@pytest.fixture(scope="module")
def desktop(browser):
    with browser.open(every_game()) as tab:
        yield tab


@pytest.fixture(scope="module")
def phone(browser):
    with browser.open(every_game(), PHONE) as tab:
        yield tab


def open_game(tab, env_id):
    """Its card, and behind that the episode of seed 0."""
    tab.inside(
        "(id) => { crypto.getRandomValues = (words) => words; openGame(data.games.find((g) => g.id === id)); }", env_id
    )


def start(tab, env_id):
    open_game(tab, env_id)
    tab.press("Play")
    tab.inside("() => { while (activity.state !== 'playing') activity.tick(); }")


def entity(tab, name):
    """The first of a kind in the person's scene, or None."""
    find = """(name) => {
      const { scene, game } = activity.presenter;
      return scene.entities.find(({ kind }) => game.kinds[kind].name === name);
    }"""
    return tab.inside(find, name)


def test_the_pinned_play_gives_the_bits_of_the_cpu(desktop, env_id):
    pins = trajectories.stored()[env_id]
    usual = [{}] * (trajectories.SLOTS - 1) + [{"repeat_action_probability": 0.25}]
    cases = {"discrete": usual, "continuous": usual, "extremes": pins["extremes"]}
    for name, each_slot in cases.items():
        if f"entities {name}" not in pins["checksums"]:
            continue
        keywords = {"frameskip": trajectories.FRAMESKIP, "obs_type": "entities", "continuous": name == "continuous"}
        envs = gym.make_vec(env_id, len(each_slot), **keywords)
        for slot, settings in enumerate(each_slot):
            envs.configure(slot, **settings)
        envs.reset(seed=1)
        envs.core.batch.slots["drawn"] = 0
        arguments = {
            "id": env_id,
            "start": trajectories.description_of(envs).hex(),
            "slots": [row.tobytes().hex() for row in as_bytes(envs.core.batch.slots)],
            "actions": json.dumps(trajectories.scripted_actions(envs, trajectories.STEPS).tolist()),
        }
        digest = bytes(desktop.inside(PINNED_PLAY, arguments)).hex()[:32]
        assert digest == pins["checksums"][f"entities {name}"], name


def assert_close_to_render(tab, env, first_column=0):
    """Letters and edges differ by a pixel or so, so squares of 16 pixels are compared, and the counters loosely."""
    record = as_bytes(env.core.batch.games)[0].tobytes().hex()
    drawn = pixels_of(tab.inside(PICTURE, {"id": env.core.game.id, "record": record}))
    gaps = np.abs((drawn.astype(float) - env.render()).reshape(40, 16, 40, 16, 3).mean(axis=(1, 3))).max(axis=2)
    assert gaps[:, first_column:].mean() < 2.5, env.core.game.id
    return gaps


def test_the_picture_is_close_to_render(desktop, env_id):
    env = gym.make(env_id, render_mode="rgb_array").unwrapped
    env.reset(seed=3)
    for _ in range(2 if "Boomshine" in env_id else 45):
        env.step(0)
    assert assert_close_to_render(desktop, env)[3:].max() < 16


def test_so_are_the_shop_lightning_a_flash_and_a_chain(desktop):
    def moment(env_id, action, is_reached, options=None, **settings):
        env = gym.make(env_id, render_mode="rgb_array", **settings).unwrapped
        env.reset(seed=1, options=options)
        while not is_reached(env.entity_kinds, env.core.table(0)):
            env.step(action)
        return env

    def has(name, least):
        return lambda kinds, table: sum(kinds.get(row[0]) == name and row[6] > 0 for row in table) >= least

    for env in (
        moment("RaindropStory-v0", 0, has("shop", 1), {"in_shop": True, "money": 30, "upgrades": {"rod": 2}}),
        moment("FloodNight-v0", 0, has("puddle", 1)),
        moment("Boomshine-v0", 137, has("click", 1), fast_forward=False),
    ):
        assert_close_to_render(desktop, env)
    # The bolt strikes at the left wall. Its zigzag is one of the few that the page holds.
    assert_close_to_render(desktop, moment("RaindropNight-v0", 0, has("lightning", 1)), first_column=8)


def test_every_id_plays_by_keys_mouse_and_touch(desktop, phone, env_id):
    keyboard, mouse = desktop.page.keyboard, desktop.page.mouse
    player = "catcher" if "Raindrop" in env_id else "player"
    if "Boomshine" in env_id:
        for tab, act, place in (
            (desktop, lambda: (desktop.key("ArrowLeft"), desktop.run(1), desktop.key("Space")), (315, 320)),
            (desktop, lambda: mouse.click(*desktop.at(100, 500)), (100, 500)),
            (phone, lambda: phone.page.touchscreen.tap(*phone.at(480, 160)), (480, 160)),
        ):
            start(tab, env_id)
            act()
            tab.run(3)
            assert (entity(tab, "click")["x"], entity(tab, "click")["y"]) == pytest.approx(place, abs=2)
        return

    start(desktop, env_id)
    keyboard.down("a")
    desktop.run(10)
    keyboard.up("a")
    assert entity(desktop, player)["x"] < 315
    start(desktop, env_id)
    mouse.move(*desktop.at(322, 320))
    desktop.run(1)
    mouse.move(*desktop.at(350, 320))
    mouse.down()
    desktop.run(10)
    mouse.up()
    assert entity(desktop, player)["x"] > 325
    start(phone, env_id)
    assert phone.box("#own canvas")["width"] == 360
    with phone.finger((60, 450), (30, 450)):  # on Raindrop's left button, or a drag under Flood's field
        phone.run(10)
    assert entity(phone, player)["x"] < 315


def test_the_arrows_choose_a_game_and_an_agent(desktop):
    desktop.inside("() => showMenu()")
    desktop.key("ArrowDown", "ArrowDown", "ArrowDown", "ArrowUp", "Enter", "v", "ArrowDown", "Enter")
    assert desktop.card.startswith("Raindrop Survival against random")


def test_before_any_arrow_enter_takes_the_first_game_and_the_first_agent(desktop):
    desktop.inside("() => showMenu()")
    desktop.key("Enter")
    assert desktop.card.startswith("Raindrop Time Attack")
    open_game(desktop, "RaindropSurvival-v0")
    desktop.key("v", "Enter")
    assert desktop.card.startswith("Raindrop Survival against random")


def test_floods_marker_does_not_jump_to_a_mouse_that_has_not_been_on_it(desktop):
    start(desktop, "Flood-v0")
    for x in (100, 200):
        desktop.page.mouse.move(*desktop.at(x, 100))
        desktop.run(2)
    assert (entity(desktop, "player")["x"], entity(desktop, "player")["y"]) == (320, 320)


def to_the_last_life(tab):
    """Story, with coins, one frame before its shop opens."""
    env = gym.make("RaindropStory-v0", frameskip=1).unwrapped
    env.reset(seed=0, options={"money": 1000})
    while not env.core.action_masks()[0, 3:].any():
        record = as_bytes(env.core.batch.games)[0].tobytes().hex()
        env.step(1)
    start(tab, "RaindropStory-v0")
    tab.inside(
        "(record) => { activity.engine.restore({ record: fromHex(record) }); activity.presenter.refresh(); }", record
    )


def test_storys_shop_ignores_steering_and_then_sells_by_key_and_by_click(desktop):
    to_the_last_life(desktop)
    for y in (500, 180) * 3:  # on "Next game", and on the first upgrade
        desktop.page.mouse.click(*desktop.at(320, y))
        desktop.run(15)
    assert (entity(desktop, "shop")["value"], entity(desktop, "size")["vx"]) == (1, 0)
    desktop.run(30)
    desktop.key("1")
    desktop.run(1)
    desktop.page.mouse.click(*desktop.at(320, 260))
    desktop.run(1)
    assert [entity(desktop, name)["vx"] for name in ("size", "thrust", "rod", "shop")] == [1, 1, 0, 0]
    assert entity(desktop, "shop")["value"] == 1
    desktop.key("Enter")
    desktop.run(1)
    assert entity(desktop, "shop")["value"] == 0


def test_on_a_phone_the_shop_is_large_enough_to_read_and_sells_what_is_tapped(phone):
    to_the_last_life(phone)
    phone.run(30)
    smallest = phone.inside("""() => {
      const { context, canvas } = ownPane.painter, sizes = [];
      context.fillText = () => sizes.push(context.font.match(/[\\d.]+/) * context.getTransform().a);
      activity.draw();
      delete context.fillText;
      return (Math.min(...sizes) * canvas.clientWidth) / canvas.width;
    }""")
    assert smallest >= 13
    phone.page.touchscreen.tap(*phone.at(40, 470))
    phone.run(1)
    assert [entity(phone, name)["vx"] for name in ("size", "thrust", "rod", "life")] == [0, 0, 0, 1]


def test_the_second_half_of_a_double_click_does_nothing_on_the_next_screen(desktop):
    desktop.inside("() => showMenu()")
    desktop.rest()
    desktop.page.mouse.click(*(tile := desktop.middle_of("Boomshine")))
    desktop.inside(
        "([x, y]) => (card.querySelector('button').style = `position: fixed; left: ${x - 9}px; top: ${y - 9}px`)", tile
    )
    desktop.run(10)
    desktop.page.mouse.click(*tile)  # on Play, wherever the fonts would have put it
    assert "A burst sets off" in desktop.card
    desktop.rest()
    for label in ("Play", "Go on"):
        desktop.double_click(label)
        assert (desktop.card, entity(desktop, "clicks")["value"]) == ("", 1)
        desktop.page.mouse.click(*desktop.at(30, 600))  # a click elsewhere is meant, however soon it comes
        desktop.run(1)
        assert entity(desktop, "clicks")["value"] == 0
        desktop.run_to_card()
        desktop.rest()
    for _ in range(2):
        desktop.page.keyboard.press("Space")
        desktop.run(5)
    assert (desktop.card, entity(desktop, "clicks")["value"]) == ("", 1)


@pytest.mark.parametrize("gap", [10, 45])
def test_steady_tapping_does_not_dismiss_a_result_until_it_rests(phone, gap):
    start(phone, "RaindropSurvival-v0")
    for _ in range(2):
        phone.run(gap)
        phone.page.touchscreen.tap(*phone.middle_of("←"))
    phone.run_to_card()
    for _ in range(4):
        phone.run(gap)
        phone.page.touchscreen.tap(*phone.middle_of("Play again"))
    phone.page.evaluate("() => refresh(1, 0.2)")  # a stall is no rest
    phone.page.keyboard.press("Escape")  # which was meant as a pause
    with phone.finger(phone.middle_of("Play again")):  # nor has a finger rested while it is down
        phone.run(90)
    phone.page.touchscreen.tap(*phone.middle_of("Play again"))
    assert "Out of lives" in phone.card
    phone.run(30)
    phone.page.touchscreen.tap(*phone.middle_of("Play again"))
    assert phone.card == ""


def test_on_azerty_keys_steer_by_their_place_and_none_sticks(desktop):
    start(desktop, "Flood-v0")
    desktop.type_key("a", "KeyQ")
    desktop.type_key("w", "KeyZ")
    desktop.run(10)
    assert (entity(desktop, "player")["x"], entity(desktop, "player")["y"]) == (320, 320)
    desktop.type_key("q", "KeyA")
    desktop.run(10)
    assert 310 < entity(desktop, "player")["x"] < 320


def test_a_best_score_or_a_medal_from_another_tab_is_never_lowered(desktop):
    def note(name, score):
        return desktop.inside("([name, score]) => (noteBest(name, score), bestOf(name))", [name, score])

    for name, here, elsewhere in (("Flood-v0", 3, 12), ("Flood-v0 beat greedy", 0, 1)):
        note(name, here)
        desktop.page.evaluate("([key, score]) => (localStorage[key] = score)", [f"raingym best {name}", elsewhere])
        assert note(name, 0) == elsewhere
        assert desktop.page.evaluate("(key) => localStorage[key]", f"raingym best {name}") == str(elsewhere)


@pytest.mark.parametrize("rate", [30, 59.94, 144])
def test_it_plays_sixty_frames_a_second_whatever_the_screens_rate(desktop, rate):
    start(desktop, "BoomshineClassic-v0")
    before = desktop.inside("() => activity.engine.frame")
    desktop.page.evaluate("(rate) => refresh(Math.round(rate), rate)", rate)
    assert desktop.inside("() => activity.engine.frame") - before == pytest.approx(60, abs=1)


def test_a_pause_stops_time_and_esc_only_ever_pauses_and_resumes(desktop):
    start(desktop, "RaindropNight-v0")
    desktop.page.evaluate("() => dispatchEvent(new Event('blur'))")
    frame = desktop.inside("() => activity.engine.frame")
    desktop.run(60)
    assert "Paused" in desktop.card
    assert is_blank(desktop.picture())  # by night, or a flash could be made to last
    desktop.key("Escape", "Escape", "Escape")
    desktop.run(100)
    assert (desktop.card, desktop.inside("() => activity.engine.frame")) == ("", frame)  # the countdown
    desktop.run(30)
    assert desktop.inside("() => activity.engine.frame") > frame


def start_race(tab, env_id):
    open_game(tab, env_id)
    for label in ("Race an agent", "random", "Start"):
        tab.press(label)


@pytest.mark.parametrize("device", ["desktop", "phone"])
def test_a_race_is_the_agents_episode_and_its_card_has_the_ladder_beside_the_field(request, device):
    tab, env_id = request.getfixturevalue(device), "RaindropSurvival-v0"
    start_race(tab, env_id)
    tab.run_to_card()
    yours, its = raingym.record(lambda _: 1, env_id, seeds=[5])[0].score, races_of(env_id)["random"][0].score
    assert yours > its
    for text in ("You win!", f"You scored {yours} to its {its}.", "A medal for beating random", "planner", "106.7"):
        assert text in tab.card
    assert f"You\n{yours}\n" in tab.card
    assert "A new best for Raindrop Survival in a race!" in tab.card
    field, card = tab.box("#own canvas"), tab.box("#card")
    assert card["x"] >= field["x"] + field["width"] or card["y"] >= field["y"] + field["height"]
    assert card["x"] + card["width"] <= tab.page.viewport_size["width"]
    tab.press("Next episode")
    assert tab.inside("() => `${activity.engine.seed} ${activity.rival.engine.seed}`") == "6 6"


def test_at_night_the_agents_field_is_hidden_until_the_end_and_then_both_show_by_day(desktop):
    start_race(desktop, "FloodNight-v0")
    desktop.run(200)
    assert is_blank(desktop.picture("rival")[:200])
    by_night = desktop.picture().mean()
    desktop.key("p", "r")
    assert min(desktop.picture().mean(), desktop.picture("rival").mean()) > 2 * by_night
    desktop.press("View its game")
    assert desktop.inside("() => activity.last") == races_of("FloodNight-v0")["random"][0].frames
    desktop.key("Escape")
    assert "You scored" in desktop.card


def test_in_a_race_boomshine_shows_the_grid_that_clicks_snap_to(desktop):
    start_race(desktop, "BoomshineClassic-v0")
    desktop.run(125)
    assert desktop.picture()[100:, 40].min() > 0  # a line, on black


def test_the_sounds_are_the_arcades_and_play_when_things_happen(desktop):
    start(desktop, "Boomshine-v0")
    desktop.key("x")
    desktop.page.wait_for_function(
        "() => inside('() => speaker.buffers.size === Object.keys(data.sounds).length')", polling=20
    )
    heard = desktop.inside("""async () => {
      const buffer = await new OfflineAudioContext(1, 1, 44100).decodeAudioData(wavFile(data.sounds.level));
      return buffer.getChannelData(0).map((sample) => (sample * 2 ** 15) / data.soundPeak).join();
    }""")
    heard, wanted = np.array(heard.split(","), float)[:20_000], synth.EFFECTS["level"]()[:20_000]
    assert np.square(heard - wanted).sum() < 0.01 * np.square(wanted).sum()
    desktop.inside(
        "() => { window.sounded = 0; AudioBufferSourceNode.prototype.start = () => sounded++; speaker.music = null; }"
    )
    desktop.inside("() => { AudioBufferSourceNode.prototype.stop = () => {}; }")
    desktop.page.mouse.click(*desktop.at(320, 320))
    desktop.run(2)
    assert desktop.page.evaluate("() => sounded") == 1
    desktop.key("m")
    desktop.inside("() => speaker.play('level')")
    assert desktop.page.evaluate("() => sounded") == 1


def test_the_page_asks_for_nothing_but_itself(desktop):
    assert [url for _, url in desktop.requests if not url.startswith(("data:", "blob:"))] == [desktop.page.url]


def test_a_users_game_is_drawn_from_its_kinds_and_its_words_stay_text(browser, tmp_path):
    words = "</script><img src=x onerror=alert(1)> & {data} é"
    swerves = "game.y = rg.clip(game.y + f32(np.sin(steer_y) % 2 * 0) + steer_y"
    firefly(
        tmp_path,
        ('title="Firefly"', f"title={words!r}"),
        ('"Net the', f'"{words}'),
        ("game.y = rg.clip(game.y + steer_y", swerves),
    )
    with pytest.raises(ValueError, match=r"call sin, whose last bits .* could then not verify"):
        pages.study_page(["Firefly-v0"], 1)
    with pytest.warns(UserWarning, match="call sin"):
        page = pages.play_page(["Firefly-v0"])
    with browser.open(page, PHONE) as tab:
        assert tab.card.count(words) == 2
        assert (tab.page.title(), tab.page.locator("img").count()) == (words, 0)
        env = gym.make("Firefly-v0", render_mode="rgb_array").unwrapped
        env.reset(seed=0)
        assert assert_close_to_render(tab, env)[4:].max() < 16
        tab.press("Play")
        with tab.finger(tab.at(320, 600)):
            tab.run(10)
        assert entity(tab, "net")["y"] > 360
        tab.run_to_card()
        assert "Game over" in tab.card
