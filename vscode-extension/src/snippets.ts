import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import snippets from "../snippets.json";

const PREFIXES = new Set(Object.values(snippets).map(({ prefix }) => prefix));

/** VS Code offers snippets.json whether or not a server runs, so the server's twins are dropped. */
export const withoutRepeatedSnippets: Middleware["provideCompletionItem"] = async (
  document,
  position,
  context,
  token,
  next,
) => {
  const answer = await next(document, position, context, token);
  const list = Array.isArray(answer) ? new vscode.CompletionList(answer) : answer;
  if (list) list.items = list.items.filter((item) => !isRepeated(item));
  return list;
};

function isRepeated({ kind, filterText }: vscode.CompletionItem): boolean {
  return kind === vscode.CompletionItemKind.Snippet && PREFIXES.has(filterText ?? "");
}
