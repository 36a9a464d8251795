"""What a repository's front page sums up: its languages, contributors, tags, releases and milestones."""

from collections import Counter
from pathlib import PurePosixPath
from typing import Final

from bot.replay.messages import Refusal
from bot.replay.rest.call import Call, route
from bot.replay.rest.shapes import user_json

# The names are GitHub's. Like GitHub, this counts no data and no prose.
_EXTENSIONS: Final = {
    "Assembly": ".asm .s",
    "C": ".c .h",
    "C#": ".cs",
    "C++": ".cc .cpp .cxx .hpp",
    "CMake": ".cmake",
    "CSS": ".css",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
    "Go": ".go",
    "Haskell": ".hs",
    "HTML": ".html",
    "Java": ".java",
    "JavaScript": ".cjs .js .jsx .mjs",
    "Kotlin": ".kt .kts",
    "Lua": ".lua",
    "PHP": ".php",
    "Python": ".py .pyi",
    "Ruby": ".rb",
    "Rust": ".rs",
    "Scala": ".scala",
    "Shell": ".bash .sh",
    "Swift": ".swift",
    "TypeScript": ".ts .tsx",
    "Vue": ".vue",
    "Zig": ".zig",
}
_LANGUAGES: Final = {extension: name for name, extensions in _EXTENSIONS.items() for extension in extensions.split()}


@route("GET", "/repo/languages")
def list_languages(call: Call) -> object:
    """Return the bytes of each common language in the PR's base, the largest first."""
    session, code = call.session, call.session.replayed.code
    session.note_stand_in("languages, counted by the extensions of the files that the benchmark has")
    sizes: Counter[str] = Counter()
    for entry in code.tree(session, code.resolve(session, None)) if code else ():
        if entry.kind == "file" and (language := _LANGUAGES.get(PurePosixPath(entry.path).suffix.lower())):
            sizes[language] += entry.size
    return dict(sizes.most_common())


@route("GET", "/repo/contributors")
def list_contributors(call: Call) -> object:
    """GitHub counts commits, but git does not say which account made one. So this counts merged PRs."""
    session = call.session
    session.note_stand_in("contributors, counted by their earlier merged PRs")
    merged = {login: session.past.record(login).merged for login in session.replayed.history.accounts}
    logins = sorted(filter(merged.get, merged), key=lambda login: (-merged[login], login))
    return [user_json(session, login) | {"contributions": merged[login]} for login in call.page(logins)]


@route("GET", "/repo/tags", "/repo/releases", "/repo/milestones")
def list_nothing(call: Call) -> object:
    """The history keeps none of these. A clone's tags are today's, and most do not say when they were pushed."""
    call.session.note_stand_in("no tags, releases or milestones")
    return []


@route("GET", "/repo/releases/latest")
def get_latest_release(call: Call) -> object:
    list_nothing(call)
    raise Refusal(404, "Not Found")
