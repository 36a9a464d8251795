import artifact from "@actions/artifact";
import * as cache from "@actions/cache";
import * as core from "@actions/core";

const script = new Function("core", "artifact", "cache", `return (async () => {\n${core.getInput("script")}\n})()`);
await script(core, artifact, cache);
