package mask_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"recached/idbdump"
	"recached/inspect/internal/mask"
)

func TestPlaceholdersAreEqualOnlyForOneSecretAndOneMask(t *testing.T) {
	m := mask.New()
	first := m.Text("ada")
	if m.Text("ada") != first || m.Text("ben") == first || mask.New().Text("ada") == first {
		t.Errorf("the placeholder %q is not particular to its secret and mask", first)
	}
}

func TestTextKeepsWhatTheChecksLookAt(t *testing.T) {
	m := mask.New()
	for _, secret := range []string{"", "hunter2", "hunter2\xff", "hunter2\uFFFD", "№"} {
		got := m.Text(secret)
		sameEmptiness := (got == "") == (secret == "")
		sameValidity := utf8.ValidString(got) == utf8.ValidString(secret)
		sameGarbling := strings.Contains(got, "\uFFFD") == strings.Contains(secret, "\uFFFD")
		if !sameEmptiness || !sameValidity || !sameGarbling || strings.Contains(got, "hunter") {
			t.Errorf("%q became %q", secret, got)
		}
	}
}

func TestANumberBecomesTwelveDigits(t *testing.T) {
	m := mask.New()
	twelveDigits := regexp.MustCompile(`^[1-9]\d{11}$`)
	for n := range 500 {
		got := m.Number(fmt.Sprint(n - 250))
		if !twelveDigits.MatchString(got) {
			t.Fatalf("%d became %q", n-250, got)
		}
	}
}

func TestJSONKeepsOnlyItsShapeAndNulls(t *testing.T) {
	got := mask.New().JSON("k", `{"name":"Ada","tags":[1.5,null,true],"address":{}}`)
	const text = `"x[0-9a-f]{16}"`
	shape := `^\{` + text + `:` + text + `,` + text + `:\[\d{12},null,(true|false)\],` + text + `:\{\}\}$`
	if !regexp.MustCompile(shape).MatchString(got) {
		t.Errorf("got %s", got)
	}
}

func TestBrokenJSONStaysBroken(t *testing.T) {
	for _, secret := range []string{`{"name":"Ada"`, `{"name":Ada}`, `Ada`, `["Ada",]`} {
		got := mask.New().JSON("k", secret)
		if json.Valid([]byte(got)) || strings.Contains(got, "Ada") {
			t.Errorf("%s became %s", secret, got)
		}
	}
}

func TestBooleansAreFlippedInSomeScopes(t *testing.T) {
	m := mask.New()
	results := map[string]bool{}
	for scope := range 100 {
		results[m.JSON(fmt.Sprint(scope), "[true,false]")] = true
	}
	if len(results) != 2 || !results["[true,false]"] || !results["[false,true]"] {
		t.Errorf("got %v", results)
	}
}

func TestDatabaseHidesEverythingButTheKnownStores(t *testing.T) {
	row := func(key idbdump.Key, kind idbdump.Kind, data string) idbdump.Row {
		return idbdump.Row{Key: key, Value: idbdump.Value{Kind: kind, Data: data}}
	}
	db := &idbdump.Database{
		Origin:  "https://secret.example",
		Name:    "secret-db",
		Version: 7,
		Damage:  []idbdump.Damage{{File: "/home/secret/000003.log", Offset: 42, Problem: "secret bytes"}},
		Caveats: []string{"/home/secret/app.db has no -wal file"},
		Stores: []idbdump.Store{
			{Name: "known", Rows: []idbdump.Row{row(idbdump.NumberKey(1), idbdump.Text, "secret")}},
			{Name: "secret-store", Rows: []idbdump.Row{
				row(idbdump.NumberKey(1), idbdump.JSON, `{"secret":"secret"}`),
				row(idbdump.StringKey("secret"), idbdump.Bytes, "secret\xff"),
				row(idbdump.ArrayKey(idbdump.StringKey("secret")), idbdump.Unreadable, "secret.blob is missing"),
			}},
		},
	}
	isKnown := func(store string) bool { return store == "known" }
	masked := mask.New().Database(db, "app", isKnown, func(store string, position int) idbdump.Row {
		return row(idbdump.NumberKey(1), idbdump.Text, fmt.Sprint(store, " row ", position))
	})
	all := fmt.Sprintf("%+v", *masked)
	if strings.Contains(all, "secret") {
		t.Errorf("a secret shows in %s", all)
	}
	rows, _ := masked.Size()
	if masked.Name != "app" || masked.Version != 7 || rows != 4 || masked.Rows("known")[0].Value.Data != "known row 0" {
		t.Errorf("got %+v", masked)
	}
	if len(masked.Problems()) != 2 || len(masked.Caveats) != 1 {
		t.Errorf("the problems are %q, and the caveats %q", masked.Problems(), masked.Caveats)
	}
}
