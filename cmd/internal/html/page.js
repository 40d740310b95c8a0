// This script adds the search and a few comforts to a page that reads without it.
// It only ever sets textContent, so the user's text cannot become markup.

/**
 * A write or a key that the page does not list, and that only the search shows.
 * @typedef {{title: string, text: string, note: string}} Entry
 */

{
  /** How many lines a list shows at first, and how many more at each press of its button. */
  const firstLines = 20;
  const moreLines = 200;

  /**
   * Returns an element that the page is known to have.
   * @param {ParentNode} parent
   * @param {string} selector
   */
  const part = (parent, selector) => /** @type {HTMLElement} */ (parent.querySelector(selector));

  /**
   * @param {string} tag
   * @param {string} text
   */
  const element = (tag, text) => {
    const made = document.createElement(tag);
    made.textContent = text;
    return made;
  };

  /** @param {Entry} entry */
  const lineOf = (entry) => {
    const line = document.createElement("li");
    line.append(element("code", entry.title), element("code", entry.text), element("small", entry.note));
    return line;
  };

  /** @param {number} count */
  const number = (count) => count.toLocaleString("en");

  /** A section whose lines can be searched. It shows only the first few until the reader asks for more. */
  class List {
    /** @param {HTMLElement} section */
    constructor(section) {
      this.section = section;
      this.input = /** @type {HTMLInputElement} */ (part(section, "input"));
      this.more = part(section, ".more");
      this.lines = /** @type {HTMLElement[]} */ ([...section.querySelectorAll(":scope > table > tbody > tr, details")]);
      this.texts = this.lines.map((line) => ((line.querySelector("summary") ?? line).textContent ?? "").toLowerCase());
      this.limit = firstLines;
      /** @type {Entry[] | undefined} */
      this.index = undefined;
      this.input.addEventListener("input", () => this.show(firstLines));
      this.more.addEventListener("click", () => this.show(this.limit + moreLines));
      part(section, ".search").hidden = false;
      this.show(firstLines);
    }

    /** Reads the index only when it is first searched, so that a large one does not slow the opening of the page. */
    entries() {
      this.index ??= /** @type {Entry[]} */ (JSON.parse(part(this.section, "script").textContent ?? "") ?? []);
      return this.index;
    }

    /**
     * Shows the first lines that have every word of the search.
     * @param {number} limit
     */
    show(limit) {
      const words = this.input.value.toLowerCase().split(" ").filter((word) => word !== "");
      const matches = (/** @type {string} */ text) => words.every((word) => text.includes(word));
      const lines = this.lines.filter((_, i) => matches(this.texts[i]));
      const entries = words.length === 0 ? [] : this.entries().filter((entry) =>
        matches(`${entry.title} ${entry.text} ${entry.note}`.toLowerCase()));
      const shownLines = new Set(lines.slice(0, limit));
      const shownEntries = entries.slice(0, limit - shownLines.size);
      for (const line of this.lines) {
        line.hidden = !shownLines.has(line);
      }
      part(this.section, ".found").replaceChildren(...shownEntries.map(lineOf));
      this.limit = limit;
      this.report(shownLines.size + shownEntries.length, lines.length + entries.length, words.length > 0);
    }

    /**
     * @param {number} shown
     * @param {number} found
     * @param {boolean} isSearch
     */
    report(shown, found, isSearch) {
      const total = Number(part(this.section, "script").dataset.total);
      let status = shown < total ? `Showing ${number(shown)} of ${number(total)}` : "";
      if (isSearch) {
        const searched = this.lines.length + this.entries().length;
        status = `${number(found)} of ${number(searched)} ${found === 1 ? "matches" : "match"}`;
        status += searched < total ? `; ${number(total - searched)} more are not in this page` : "";
      }
      part(this.section, "[role=status]").textContent = status;
      this.more.textContent = `Show ${number(Math.min(found - shown, moreLines))} more`;
      this.more.hidden = shown === found;
    }

    /**
     * Shows the line that has an element, if it is hidden.
     * @param {Element} target
     */
    reveal(target) {
      const position = this.lines.findIndex((line) => line.contains(target));
      if (position >= 0 && this.lines[position].hidden) {
        this.input.value = "";
        this.show(Math.max(position + 1, this.limit));
      }
    }
  }

  const sections = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("[data-searchable]")]);
  const lists = sections.map((section) => new List(section));

  /**
   * Shows what a link leads to, and moves the keyboard there.
   * @param {string} hash
   */
  const goTo = (hash) => {
    const target = document.getElementById(hash.slice(1));
    if (target === null) {
      return;
    }
    for (const list of lists) {
      list.reveal(target);
    }
    target.closest("details")?.setAttribute("open", "");
    const summary = /** @type {HTMLElement | null} */ (target.querySelector(":scope > summary"));
    if (summary === null) {
      target.tabIndex = -1;
    }
    (summary ?? target).focus({ preventScroll: true });
    target.scrollIntoView();
  };

  addEventListener("hashchange", () => goTo(location.hash));
  // A link to where the reader already is changes no hash, but its target may have been hidden since.
  addEventListener("click", (event) => {
    const hash = /** @type {Element} */ (event.target).closest("a")?.getAttribute("href");
    if (hash === location.hash) {
      goTo(hash);
    }
  });
  goTo(location.hash);

  const readout = /** @type {HTMLElement | null} */ (document.querySelector(".readout"));
  if (readout !== null) {
    readout.hidden = false;
    for (const type of ["pointerover", "focusin"]) {
      part(document, ".timeline").addEventListener(type, (event) => {
        const title = /** @type {Element} */ (event.target).closest(".spot")?.querySelector("title");
        if (title) {
          readout.textContent = title.textContent;
          readout.classList.add("active");
        }
      });
    }
  }

  for (const box of document.querySelectorAll(".command")) {
    const command = part(box, "code");
    const button = element("button", "Copy");
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(command.textContent ?? "");
        button.textContent = "Copied";
      } catch {
        // A ticket system may show the page where it has no clipboard.
        getSelection()?.selectAllChildren(command);
        button.textContent = "Selected";
      }
    });
    box.append(button);
  }

  // Paper cannot be clicked, so it gets the histories of the keys that are in trouble.
  addEventListener("beforeprint", () => {
    for (const status of document.querySelectorAll(".keys summary :is(.skipped, .refused, .lost)")) {
      status.closest("details")?.setAttribute("open", "");
    }
  });
}
