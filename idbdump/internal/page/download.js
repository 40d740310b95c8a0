// Saves a dump as a download, and returns the file's name.
/* oxlint-disable no-unused-vars -- page.go writes the call */
/** @type {(name: string, purpose: string) => Promise<string>} */
async function downloadDump(name, purpose) {
  /** @type {string[]} */
  const pieces = [];
  await emitDump(name, (text) => pieces.push(text), encodeRows);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(pieces, { type: "application/json" }));
  link.download = `${name}-${location.hostname}-${purpose}-${Date.now()}.json`;
  link.click();
  return link.download;
}
