"""Pull requests."""

from bot.replay.rest.call import Call, route
from bot.replay.rest.shapes import pull_json


@route("GET", "/repo/pulls/<int:number>")
def get_pull(call: Call, number: int) -> object:
    return pull_json(call.session, call.session.pull(number))
