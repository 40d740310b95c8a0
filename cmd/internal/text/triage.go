package text

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"recached/cmd/internal/report"
	"recached/cmd/internal/view"
	"recached/inspect"
	"recached/internal/words"
)

func printTriage(p *view.Printer, r *report.Triage) {
	if len(r.Caches) > 0 {
		printTriageVerdict(p, r)
		printFindingTotals(p, r)
		printSDKTotals(p, r)
		printTriagedCaches(p, r)
		printCacheWarnings(p, r.Caches)
	}
	printUnreadable(p, r.Unreadable)
	if len(r.Caches) > 0 {
		p.BlankLine()
		printNotChecked(p, r.NotChecked)
	}
}

func printUnreadable(p *view.Printer, unreadable []report.Unreadable) {
	var reasons, others []string
	for _, file := range unreadable {
		switch {
		case file.UnknownFormat:
			others = append(others, words.Literal(file.Path))
		case strings.Contains(file.Error, file.Path):
			reasons = append(reasons, file.Error)
		default:
			reasons = append(reasons, file.Path+": "+file.Error)
		}
	}
	p.List(view.Caution, "No cache could be read from these:", reasons)
	p.List(view.Caution, "These files are of no known format. `recached check FILE` says more about one:", others)
}

func printTriageVerdict(p *view.Printer, r *report.Triage) {
	style, verdict := view.Good, "No errors or warnings in "+words.Count(len(r.Caches), "cache")+"."
	if r.Affected+r.AtRisk > 0 {
		style = severityStyle(cmp.Or(r.Caches[0].Severity, inspect.Warning))
	}
	if r.Affected > 0 {
		verdict = fmt.Sprintf("%s of %s %s affected.",
			words.Number(r.Affected), words.Count(len(r.Caches), "cache"), words.Pick(r.Affected, "is", "are"))
	}
	if r.AtRisk > 0 {
		verdict += " In " + words.Count(r.AtRisk, "cache") + ", writes may be lost, or would be at a reload."
	}
	if len(r.Unreadable) > 0 {
		verdict += " No cache could be read from " + words.Count(len(r.Unreadable), "other path") + "."
	}
	p.Text(style, "%s", verdict)
	if r.Affected+r.AtRisk > 0 {
		p.Fields(0, codeField("Start with", r.Caches[0].Check))
	}
}

func printFindingTotals(p *view.Printer, r *report.Triage) {
	if len(r.Findings) == 0 {
		return
	}
	// A finding's severity can depend on the cache. The gravest is shown.
	asError := map[string]int{}
	for _, cache := range r.Caches {
		for _, id := range cache.Errors {
			asError[id] = 1
		}
	}
	ids := slices.SortedFunc(maps.Keys(r.Findings), func(a, b string) int {
		return cmp.Or(asError[b]-asError[a], r.Findings[b]-r.Findings[a], cmp.Compare(a, b))
	})
	p.Heading("By finding")
	columns := []view.Column{
		column("FINDING", view.Whole), column("SEVERITY", view.Whole),
		column("CACHES", view.Number), column("SDK", view.Wrap),
	}
	p.Table(columns, len(ids), func(i int) view.Row {
		id := ids[i]
		severity := inspect.Warning
		if asError[id] > 0 {
			severity = inspect.Error
		}
		var sdks []string
		for _, sdk := range r.SDKs {
			if count := sdk.Findings[id]; count > 0 {
				sdks = append(sdks, fmt.Sprintf("%s (%s)", sdk.SDK, words.Number(count)))
			}
		}
		return row(severityStyle(severity), id, string(severity), countCell(p, r.Findings[id]), strings.Join(sdks, "; "))
	})
}

func printSDKTotals(p *view.Printer, r *report.Triage) {
	p.Heading("By SDK, going by the rows")
	columns := []view.Column{column("SDK", view.Wrap), column("CACHES", view.Number), column("AFFECTED", view.Number)}
	p.Table(columns, len(r.SDKs), func(i int) view.Row {
		sdk := r.SDKs[i]
		return row(view.Plain, sdk.SDK, countCell(p, sdk.Caches), countCell(p, sdk.Affected))
	})
}

func printTriagedCaches(p *view.Printer, r *report.Triage) {
	// A narrow terminal needs its room for the paths, and most folders hold only one app's caches anyway.
	const roomForAll = 120
	isWide := !p.OnTerminal() || p.Width >= roomForAll
	perPath := map[string]int{}
	perOrigin := map[[2]string]int{}
	for _, cache := range r.Caches {
		perPath[cache.Path]++
		perOrigin[[2]string{cache.Path, cache.Origin}]++
	}
	p.Heading("Caches, worst first")
	columns := []view.Column{
		column("PATH", view.Path), column("ORIGIN", view.Wrap), column("SDK", view.Wrap),
		column("PENDING", view.Number), column("FINDINGS", view.Wrap),
	}
	hasDoubts := false
	p.Table(columns, len(r.Caches), func(i int) view.Row {
		cache := r.Caches[i]
		hasDoubts = hasDoubts || len(cache.Uncertain)+len(cache.PossibleLosses) > 0 || !cache.Complete
		style := view.Plain
		if cache.Severity != "" {
			style = severityStyle(cache.Severity)
		}
		path := cache.Path
		if perOrigin[[2]string{cache.Path, cache.Origin}] > 1 { // as in a zip of several profiles
			path = cache.Store
		}
		origin := cache.Origin + cache.Partition
		if !isWide && perPath[path] > 1 {
			path += " " + origin
		}
		return row(style, words.Literal(path), textIf(isWide, origin),
			textIf(isWide, cache.SDK), countCell(p, cache.Pending)+textIf(!cache.Complete, "?"), findingsCell(cache))
	})
	if hasDoubts {
		p.Text(view.Faint, "A ? marks a finding that is not certain, or the count of a cache that was not all understood.")
	}
}

// printCacheWarnings gives each warning once, since the caches of one store share theirs.
func printCacheWarnings(p *view.Printer, caches []*report.TriagedCache) {
	var warnings []string
	for _, cache := range caches {
		for _, warning := range cache.Warnings {
			warnings = append(warnings, cache.Path+": "+warning)
		}
	}
	slices.Sort(warnings)
	p.List(view.Caution, "Warnings:", slices.Compact(warnings))
}

func findingsCell(cache *report.TriagedCache) string {
	var ids []string
	for _, id := range cache.Findings {
		ids = append(ids, id+textIf(slices.Contains(cache.Uncertain, id), "?"))
	}
	for i, id := range cache.PossibleLosses {
		ids = slices.Insert(ids, len(cache.Errors)+i, id+"?")
	}
	if len(ids) == 0 && len(cache.Ignored) > 0 {
		return "only ignored ones"
	}
	return cmp.Or(strings.Join(ids, " "), "none")
}
