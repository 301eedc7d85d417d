import { workspace } from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

let client: LanguageClient | undefined;

export async function activate(): Promise<void> {
  const command = workspace.getConfiguration("dslc").get("path", "dslc");
  const documentSelector = ["file", "untitled"].map((scheme) => ({ scheme, language: "dsl" }));
  client = new LanguageClient("dslc", { command, args: ["lsp"] }, { documentSelector });
  await client.start();
}

export async function deactivate(): Promise<void> {
  await client?.stop();
}
