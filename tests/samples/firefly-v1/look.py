from raingym.render.look import BAR, DISC, Kind, Look

NET, FLY, SCORE, CLOCK = range(1, 5)
KINDS = {
    NET: Kind("net", "`size` is its reach.", DISC, (120, 160, 220)),
    FLY: Kind("firefly", "`size` is its radius.", DISC, (255, 230, 90)),
    SCORE: Kind("score", "The catches so far."),
    CLOCK: Kind("clock", "The frames left.", BAR, (110, 200, 130)),
}
LOOK = Look((10, 14, 30), KINDS)
