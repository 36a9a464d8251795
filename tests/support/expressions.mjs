// Evaluates a workflow's expressions with GitHub's own library. Each line of input is an expression and its contexts.
import { createInterface } from "node:readline";
import { Evaluator, Lexer, Parser, data } from "@actions/expressions";

const always = { name: "always", minArgs: 0, maxArgs: 0, call: () => new data.BooleanData(true) };
for await (const line of createInterface({ input: process.stdin })) {
  const [text, contexts] = JSON.parse(line);
  const parsed = new Parser(new Lexer(text).lex().tokens, Object.keys(contexts), [always]).parse();
  const values = JSON.parse(JSON.stringify(contexts), data.reviver);
  const result = new Evaluator(parsed, values, new Map([["always", always]])).evaluate();
  console.log(JSON.stringify(result.coerceString()));
}
