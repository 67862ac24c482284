// Starts `gisel lsp` when the first rule file opens, and again whenever its settings change.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @type {() => Promise<void>} */
function start() {
  const settings = workspace.getConfiguration("gisel");
  const server = { command: settings.get("path"), args: ["lsp", ...settings.get("options")] };
  const documentSelector = ["file", "untitled"].map(scheme => ({ scheme, language: "gisel-rules" }));
  client = new LanguageClient("gisel", "gisel", server, { documentSelector });
  return client.start();
}

/** @type {() => Promise<void>} */
async function stop() {
  if (client?.isRunning()) await client.stop();
}

/** @type {(context: import("vscode").ExtensionContext) => Promise<void>} */
exports.activate = context => {
  context.subscriptions.push(workspace.onDidChangeConfiguration(change => change.affectsConfiguration("gisel") && stop().then(start)));
  return start();
};

exports.deactivate = stop;
