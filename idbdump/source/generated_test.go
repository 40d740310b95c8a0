package source_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"recached/idbdump/source"
)

// generate fills stores with and without key generators.
const generate = `(async () => {
  const opening = indexedDB.open("queue", 1);
  opening.onupgradeneeded = () => {
    for (const [name, options] of Object.entries({
      jobs: { keyPath: "id", autoIncrement: true }, dotted: { keyPath: "a.b.id", autoIncrement: true },
      counted: { autoIncrement: true }, unused: { autoIncrement: true },
      inline: { keyPath: "id" }, single: { keyPath: ["id"] },
      pair: { keyPath: ["a.b", "length"] }, itself: { keyPath: "" },
    })) opening.result.createObjectStore(name, options);
  };
  (await answer(opening)).close();
  globalThis.held = await answer(indexedDB.open("queue"));
  const noise = () => crypto.getRandomValues(new Uint8Array(60000)).toBase64();
  const shared = {};
  await within("queue", "readwrite", (store) => {
    for (const value of [
      { n: "plain" }, { id: 10, n: "own" }, { 5: "index first" }, { id: "text" }, { id: 12.5 }, { id: [1, "a"] },
      { at: new Date(5), $n: 1 }, { id: new Date(7) }, { id: new Uint8Array([1, 2]) }, { id: [new Uint8Array(1)] },
      { n: "x".repeat(200000) }, { n: Array.from({ length: 20 }, noise).join("") },
    ]) store("jobs").add(value);
    for (const value of [
      {}, { a: { z: 1 }, y: 2 }, { a: { b: { c: 3 } } }, { a: { b: { id: 7 } } }, { a: shared, again: shared },
    ]) store("dotted").add(value);
    store("counted").add({ n: 1 });
    store("counted").add({ n: 2 }, 2 ** 40);
    store("inline").add({ id: 3 });
    store("single").add({ id: 3 });
    store("pair").add({ a: { b: "\ud800" }, length: 2 });
    store("itself").add("text");
  });
  await within("queue", "readwrite", (store) => store("jobs").add({ n: "gone" }));
  await within("queue", "readwrite", (store) => store("jobs").delete(16));
})()`

// pageReads gives a line for each value as a dump spells it, and one for the key that each generator gives next.
const pageReads = `(async () => {
  const spell = (value) => {
    let tagged = false;
    const tag = (name, text) => { tagged = true; return { ["$" + name]: text }; };
    const shape = (v, escape) => {
      if (v instanceof Date) return tag("date", String(+v));
      if (v instanceof Uint8Array) return tag("bytes", v.toBase64());
      if (v instanceof ArrayBuffer) return tag("buffer", new Uint8Array(v).toBase64());
      if (Object.is(v, -0)) return tag("number", "-0");
      if (typeof v !== "object") return v;
      if (Array.isArray(v)) return v.map((item) => shape(item, escape));
      return Object.fromEntries(Object.entries(v).map(([name, item]) =>
        [escape && name[0] === "$" ? "$" + name : name, shape(item, escape)]));
    };
    shape(value, false);
    return typeof value === "string" ? value : JSON.stringify(shape(value, tagged));
  };
  return within("queue", "readwrite", async (store, db) => {
    const lines = [];
    for (const name of db.objectStoreNames) {
      for (const value of await answer(store(name).getAll())) lines.push(name + " " + spell(value));
      lines.push(name + " has the key path " + JSON.stringify(store(name).keyPath));
      lines.push(name + " generates " + (store(name).autoIncrement ? await answer(store(name).add({})) : 0));
    }
    return lines.join("\n");
  });
})()`

func TestGeneratedKeysAreAsAPageReadsThem(t *testing.T) {
	eachBrowser(t, func(t *testing.T, b browser) {
		profile := t.TempDir()
		page, kill := b.start(t, profile)
		eval(t, page, generate)
		query := source.Query{Path: filepath.Join(profile, b.storage), Name: "queue"}
		db, err := readOne(t.Context(), query)
		check(t, err)
		var got []string
		for _, store := range db.Stores {
			for _, row := range store.Rows {
				got = append(got, store.Name+" "+row.Value.Data)
			}
			path, err := store.KeyPath.MarshalJSON()
			check(t, err)
			got = append(got, fmt.Sprintf("%s has the key path %s", store.Name, path))
			got = append(got, fmt.Sprint(store.Name, " generates ", store.NextKey))
		}
		// Firefox stores the key in the value, and has erased the row by now.
		if b.name != "Firefox" && !slices.Contains(valuesInFiles(t, query), `{"n":"gone","id":16}`) {
			t.Error("the deleted row does not come back with its key")
		}
		kill() // so that the page too reads from the files
		page, _ = b.start(t, profile)
		want := strings.Split(eval(t, page, pageReads), "\n")
		if len(got) != len(want) {
			t.Fatalf("got %d lines, and the page %d: %q", len(got), len(want), db.Problems())
		}
		for i := range want {
			if got[i] != want[i] {
				t.Errorf("got %.200s, and the page %.200s", got[i], want[i])
			}
		}
	})
}

func valuesInFiles(t *testing.T, query source.Query) (values []string) {
	found, err := source.Find(t.Context(), query)
	check(t, err)
	defer found.Close()
	cache, err := found.One()
	check(t, err)
	rows, err := cache.Remnants(t.Context(), nil)
	check(t, err)
	for _, row := range rows {
		values = append(values, row.Value.Data)
	}
	return values
}
