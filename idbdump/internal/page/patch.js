// Downloads a backup, and then applies an edit.
/* oxlint-disable no-unused-vars -- page.go writes the call */
/** @param {Edit} edit */
async function patch(edit) {
  if (location.origin !== edit.origin) {
    throw new Error(`this patch is for ${edit.origin}, and this page is ${location.origin}`);
  }
  const backup = await downloadDump(edit.database, "backup");
  await applyEdit(edit);
  return `patched. The old rows are in the download ${backup}; keep it. Reload the app now.`;
}
