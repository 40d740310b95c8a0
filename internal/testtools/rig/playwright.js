// Runs in Node.js. It has Playwright load storage states, and asks a page what it then holds.
/* oxlint-disable no-unused-vars -- playwright.go writes the call */

/**
 * The parts of Playwright that this script uses.
 * @typedef {{saveAs(path: string): Promise<void>}} PlaywrightDownload
 * @typedef {object} PlaywrightPage
 * @property {(url: string) => Promise<unknown>} goto
 * @property {(script: string) => Promise<unknown>} evaluate
 * @property {(event: "download") => Promise<PlaywrightDownload>} waitForEvent
 * @property {() => Promise<void>} close
 * @typedef {object} PlaywrightBrowser
 * @property {(options: {storageState: string}) => Promise<PlaywrightPage>} newPage
 * @property {() => Promise<void>} close
 * @typedef {{launch(options: {executablePath: string, args: string[]}): Promise<PlaywrightBrowser>}} PlaywrightLauncher
 */

/**
 * Go's rig.PlaywrightVisit.
 * @typedef {{state: string, script: string, download: string}} PlaywrightVisit
 */

/**
 * @param {PlaywrightLauncher} chromium
 * @param {string} program
 * @param {string} origin
 * @param {PlaywrightVisit[]} visits
 */
async function visitEach(chromium, program, origin, visits) {
  const onlyLoopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1";
  const args = [onlyLoopback, "--disable-background-networking", "--no-proxy-server"];
  const browser = await chromium.launch({ executablePath: program, args });
  try {
    for (const visit of visits) {
      const page = await browser.newPage({ storageState: visit.state });
      await page.goto(origin);
      const [download] = await Promise.all([page.waitForEvent("download"), page.evaluate(visit.script)]);
      await download.saveAs(visit.download);
      await page.close();
    }
  } finally {
    await browser.close();
  }
}
