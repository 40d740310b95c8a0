package cmd_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"recached/idbdump"
	"recached/internal/testtools/rig"
	"recached/internal/testtools/sim"
	"recached/replay"
)

// seeded returns rows with every shape of key, and values on both sides of each size at which Chromium stores differently.
func seeded(seed uint64, count int) *idbdump.Database {
	random := rand.New(rand.NewPCG(seed, 0))
	text := func(n int) string {
		runes := make([]rune, n)
		alphabet := []rune([]string{"abc", "aéÿ", "a\x00\x01\x7f\u0080\u407f\u4080歯😀\uffff"}[random.IntN(3)])
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	rows := []idbdump.Row{{Key: idbdump.NumberKey(0)}, {Key: idbdump.StringKey(""), Value: idbdump.Value{Kind: idbdump.Text}}}
	for i := 1; i < count; i++ {
		row := idbdump.Row{Key: []idbdump.Key{
			idbdump.NumberKey(float64(i)), idbdump.NumberKey(-float64(i) / 3), idbdump.StringKey(text(5) + fmt.Sprint(i)),
			sim.WALKey(sim.Start+int64(i), text(3), i), idbdump.ArrayKey(idbdump.ArrayKey(idbdump.ArrayKey(idbdump.ArrayKey(), idbdump.NumberKey(float64(i))))),
		}[random.IntN(5)]}
		size := random.IntN(600)
		if i%40 == 0 {
			size = []int{65_000, 66_000, 300_000, 1_500_000}[i/40%4]
		}
		switch noise := make([]byte, size); random.IntN(4) {
		case 0:
			row.Value = idbdump.Value{Kind: idbdump.Text, Data: text(size)}
		case 1:
			row.Value = idbdump.Value{Kind: idbdump.JSON, Data: fmt.Sprintf(`{"n":[%d,-1.5,4294967296,null,true],"$o":{"7":"x"}}`, i)}
		default:
			for j := range noise {
				noise[j] = byte(random.IntN(256 >> (i % 3 * 4)))
			}
			row.Value.Data = string(noise)
		}
		rows = append(rows, row)
	}
	return sim.Empty().With(replay.WAL, rows)
}

const deleteSome = `within("recached", "readwrite", async (store) => {
	for (const [i, key] of (await answer(store("wal").getAllKeys())).entries()) {
		if (i % 5 === 3) store("wal").delete(key);
		if (i % 7 === 6) store("wal").put("overwritten", key);
	}
})`

func TestTheBrowsersOwnRowsComeBack(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		b, tab := u.browserWith(seeded(1, 700), format)
		tab.eval(deleteSome)
		want := tab.rows(replay.Name)
		if got := len(want.Rows(replay.WAL)); got < 500 || got > 650 {
			u.Fatalf("the browser has %d rows", got)
		}
		u.sameRows(u.export(b.cdp()), want)
		u.sameRows(u.export("--profile", b.userData), want)
		u.run(0, "inspect", b.userData).says("Chromium " + string(format))
		u.run(5, "clear", b.userData, "--yes").says("in use", "--cdp")
		u.ok(b.Quit(u.Context()))
		u.sameRows(u.export("--profile", b.userData), want)
	})
}

// oddRows holds what JSON cannot, and then two values that no dump can.
const oddRows = `(async () => {
	const opening = indexedDB.open("odd", 7);
	opening.onupgradeneeded = () => {
		opening.result.createObjectStore("rows");
		opening.result.createObjectStore("bytes");
		opening.result.createObjectStore("keyed", { keyPath: ["a.b", "c"] }).createIndex("byC", "c", { unique: true });
	};
	(await answer(opening)).close();
	const shared = { s: 1 };
	await within("odd", "readwrite", (store) => {
		store("keyed").put({ a: { b: 1 }, c: "x" });
		store("rows").put({ u: undefined, n: [NaN, -0, Infinity], d: new Date(5), b: new Uint8Array([1]), $x: new ArrayBuffer(2), t: [shared, shared] }, new Date(9));
		store("rows").put("lone \ud800 surrogate", new Uint8Array([0, 1, 200, 0]));
		store("rows").put(new Uint8Array([1, 2, 3, 4]).subarray(1, 3), -Infinity);
		store("rows").put(JSON.parse('{"__proto__":1}'), "\udfff");
		store("rows").put(new Map(), 1);
		store("rows").put([1, , 3], 2);
		store("bytes").put(new Uint8Array(), []);
		store("bytes").put(new Uint8Array([7, 8, 9]).subarray(1), [0.5, "\ud800", Infinity, new Date(3), ["0", 0], "0", "\ud800"]);
		store("bytes").put(new Uint8Array([1]), ["0", new Uint8Array([2])]);
	});
})()`

var oddDump = []string{
	`{"key": {"date":9}, "value": {"tagged": {"u":{"$undefined":""},"n":[{"$number":"NaN"},{"$number":"-0"},{"$number":"Infinity"}],"d":{"$date":"5"},"b":{"$bytes":"AQ=="},"$$x":{"$buffer":"AAA="},"t":[{"s":1},{"s":1}]}}}`,
	`{"key": {"base64":"AAHIAA=="}, "value": {"text": "lone \ud800 surrogate"}}`, `{"key": {"infinity":-1}, "value": {"base64": "AgM="}}`,
	`{"key": "\udfff", "value": {"json": {"__proto__":1}}}`, `{"key": 1, "value": {"unreadable"`, `{"key": 2, "value": {"unreadable"`,
	`{"key": [], "value": {"base64": ""}}`, `{"key": ["0",{"base64":"Ag=="}], "value": {"base64": "AQ=="}}`,
	`{"key": [0.5,"\ud800",{"infinity":1},{"date":3},["0",0],"0","\ud800"], "value": {"base64": "CAk="}}`,
	`"keyed":{"key_path":["a.b","c"],"indexes":[{"name":"byC","key_path":"c","unique":true}]}`, `{"key": [1,"x"]`, `"version": 7`,
}

func TestOddDataIsKeptOrNamed(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		b := u.startBrowser(u.TempDir(), format)
		b.open(sim.Origin).eval(oddRows)
		u.run(0, "export", b.cdp(), "--database=odd").says(oddDump...).says("incomplete")
		u.run(0, "export", b.userData, "--database=odd").says(oddDump...)
		u.run(4, "inspect", b.cdp(), "--database=odd").says("no Recached cache")
	})
}

func TestReadingLeavesTheBrowserAlone(t *testing.T) {
	u, db := newUser(t), sim.Play(3, false).DB()
	b, tab := u.browserWith(db, rig.LevelDB)
	tab.eval(`navigator.serviceWorker.register("/worker.js").then(() => navigator.serviceWorker.ready)`)
	tab.eval(`globalThis.mark = "here"; IDBObjectStore.prototype.getAllRecords = IDBObjectStore.prototype.getAll = JSON.stringify = null`)
	u.sameRows(u.export(b.cdp()), db)
	u.run(0, "inspect", b.cdp(), simAt).says("not persistent", " used")
	if mark := tab.eval("mark"); mark != "here" {
		t.Errorf("the tab was disturbed: %q", mark)
	}

	tab.close()
	u.run(4, "inspect", b.cdp()).says("--origin")
	b.site.Requests()
	u.sameRows(u.export("--cdp", "http://127.0.0.1:"+b.Port, appOrigin), db)
	u.run(4, "inspect", b.cdp(), "--origin=https://other.example.test")
	for _, request := range b.site.Requests() {
		if strings.Contains(request, "example.test") && !strings.HasSuffix(request, "/worker.js") { // the browser's own check for an update
			t.Errorf("reading caused a request for %s", request)
		}
	}
	if names := b.open("https://other.example.test").eval(`indexedDB.databases().then((all) => all.length)`); names != "0" {
		t.Errorf("reading created %s databases", names)
	}

	// The site does hear of a page that the worker handles, so the check above can fail.
	b.open(sim.Origin)
	for deadline := time.Now().Add(10 * time.Second); !slices.Contains(b.site.Requests(), "app.example.test/worker-ran"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the service worker never ran")
		}
	}
}

func TestReadingUnderConstantWrites(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		b, tab := u.browserWith(sim.Empty(), format)
		tab.eval(`(async () => { for (let i = 0; ; i++) await within("recached", "readwrite", (store) => {
			store("wal").put("x".repeat(3000) + i, i); store("outbox").put("y", i);
		}); })(); 0`)
		for i := range 16 {
			db := u.export([]string{b.userData, b.cdp()}[i%4/3])
			if wal, outbox := len(db.Rows(replay.WAL)), len(db.Rows(replay.Outbox)); wal != outbox || len(db.Problems()) > 0 {
				u.Fatalf("read %d and %d rows, and %v: not a whole number of transactions", wal, outbox, db.Problems())
			}
		}
	})
}

func TestPartitionedStorage(t *testing.T) {
	eachFormat(t, func(u *user, format rig.Format) {
		db := sim.Parse("wal 1,A,0 SET k 1\nwal 2,A,1 SET k 2")
		db.Origin = "https://widget.other.test"
		b, widget := u.browserWith(db, format) // which leaves the rows on offer
		widget.close()
		b.open(sim.Origin).eval(`new Promise((resolve) => {
			onmessage = resolve;
			document.documentElement.append(Object.assign(document.createElement("iframe"), { src: "https://widget.other.test/#load" }));
		})`)
		const label = "--origin=https://widget.other.test^0https://example.test"
		u.sameRows(u.export(b.cdp(), label), db)
		u.ok(b.Quit(u.Context()))
		u.run(2, "inspect", b.userData).says("there are 2 caches", "^0https://example.test")
		u.change("compact", b.userData, label)
		u.run(0, "inspect", b.userData, label).says("1 row,")
		u.run(0, "inspect", b.userData, "--origin", db.Origin).says("2 rows,")
	})
}

func TestPrivateWindow(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 1,A,0 SET k private")
	b := u.startBrowser(u.TempDir(), rig.LevelDB)
	tab{must(b.Open(u.Context(), sim.Origin, true)), u}.load(db)
	u.sameRows(u.export(b.cdp(), appOrigin), db)
	u.run(0, "list", b.cdp()).says("^window-")
	u.run(4, "list", b.userData)
}

func TestExtensionStorage(t *testing.T) {
	u := newUser(t)
	extension := filepath.Dir(u.file("manifest.json", []byte(`{"manifest_version":3,"name":"x","version":"1","background":{"service_worker":"w.js"}}`)))
	u.ok(os.WriteFile(filepath.Join(extension, "w.js"), []byte(`const opening = indexedDB.open("recached", 1);
		opening.onupgradeneeded = () => opening.result.createObjectStore("wal").put("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$6\r\ninside\r\n", 0);`), 0o600))
	b := u.startBrowser(u.TempDir(), rig.LevelDB, "--load-extension="+extension)
	for deadline := time.Now().Add(20 * time.Second); u.try("replay", b.cdp()).code != 0 && time.Now().Before(deadline); {
		time.Sleep(100 * time.Millisecond)
	}
	u.run(0, "replay", b.cdp()).says("inside")
	u.ok(b.Quit(u.Context()))
	u.run(0, "replay", b.userData, "--json").says("inside", `"origin":"chrome-extension://`)
	u.run(2, "clear", b.userData, "--yes").says("--cdp")
}

func TestAFrozenTabIsNoObstacle(t *testing.T) {
	u, db := newUser(t), sim.Parse("wal 1,A,0 SET k v")
	b, tab := u.browserWith(db, rig.LevelDB)
	u.ok(tab.Freeze(u.Context()))
	u.sameRows(u.export(b.cdp()), db)
}

func TestTextAcrossTheEdgesOfChunks(t *testing.T) {
	u, emoji := newUser(t), strings.Repeat("😀", 4_300_000)
	db := sim.Empty().With(replay.WAL, []idbdump.Row{
		{Key: idbdump.NumberKey(0), Value: idbdump.Value{Kind: idbdump.Text, Data: emoji + "x" + emoji}}, // so that one edge falls inside a pair
		{Key: idbdump.NumberKey(1), Value: idbdump.Value{Kind: idbdump.Text, Data: emoji}},
	})
	b, _ := u.browserWith(db, rig.SQLite)
	u.sameRows(u.export(b.cdp()), db)
}

func TestAnExportLargerThanOneJavaScriptString(t *testing.T) {
	u := newUser(t)
	b, tab := u.browserWith(sim.Empty(), rig.SQLite)
	tab.eval(`(async () => { for (let i = 0; i < 42; i++) await within("recached", "readwrite", (store) => { store("wal").put(new Uint8Array(1e7), i); }); })()`)
	u.run(0, "list", b.cdp(), "--json").says(`"bytes":420000000`, `"complete":true`)
}
