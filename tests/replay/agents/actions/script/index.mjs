import { getInput, setOutput } from "@actions/core";
import { context, getOctokit } from "@actions/github";

const script = new Function("github", "context", `return (async () => {\n${getInput("script")}\n})()`);
setOutput("result", await script(getOctokit(getInput("token")), context));
