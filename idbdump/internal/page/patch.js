// Downloads a backup, and then applies an edit.
/* oxlint-disable no-unused-vars -- page.go writes the call */
/** @param {Edit} edit */
async function patch(edit) {
  if (location.origin !== edit.origin) {
    throw new Error(`this patch is for ${edit.origin}, and this page is ${location.origin}`);
  }
  const backup = await downloadDump(edit.database, "backup");
  try {
    await applyEdit(edit);
  } catch (error) {
    if (error instanceof ChangedError) {
      error.message += `. Do not reload or reopen the app. Send the download ${backup} to whoever gave you this ` +
        "patch. It holds the cache as it is now, so they can check it and make a new patch from it.";
    }
    throw error;
  }
  return `patched. The old rows are in the download ${backup}; keep it. Reload the app now.`;
}
