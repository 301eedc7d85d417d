// Prints each token of standard input with the scope that VS Code gives it.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { stdout } from "node:process";
import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const require = createRequire(import.meta.url);
await oniguruma.loadWASM(readFileSync(require.resolve("vscode-oniguruma/release/onig.wasm")));
const registry = new textmate.Registry({ onigLib: Promise.resolve(oniguruma), loadGrammar: async () => require("./grammar.json") });
const grammar = await registry.loadGrammar("source.dsl");
let state = textmate.INITIAL;
for (const line of readFileSync(0, "utf8").split("\n")) {
  const { tokens, ruleStack } = grammar.tokenizeLine(line, state);
  state = ruleStack;
  for (const { startIndex, endIndex, scopes } of tokens)
    if (scopes.length > 1) stdout.write(`${line.slice(startIndex, endIndex)} ${scopes.at(-1)}\n`);
}
