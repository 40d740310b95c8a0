package view

import (
	"slices"

	"github.com/charmbracelet/lipgloss"
)

// layOut returns each column's width. apart is the Path column that has no room in the table, or else -1.
func layOut(columns []Column, body []Row, available int) (widths []int, apart int) {
	natural := naturalWidths(columns, body)
	widths = slices.Clone(natural)
	narrowToFit(columns, widths, available)
	path := slices.IndexFunc(columns, func(column Column) bool { return column.Fit == Path })
	if path < 0 || widths[path] == natural[path] {
		return widths, -1
	}
	natural[path] = 0
	narrowToFit(columns, natural, available)
	return natural, path
}

// naturalWidths returns the width that each column needs. A column with only empty cells gets 0, and is left out.
func naturalWidths(columns []Column, body []Row) []int {
	widths := make([]int, len(columns))
	for c, column := range columns {
		for _, row := range body {
			widths[c] = max(widths[c], lipgloss.Width(row.Cells[c]))
		}
		if widths[c] > 0 {
			widths[c] = max(widths[c], len(column.Title))
		}
	}
	return widths
}

// narrowToFit narrows the flexible columns until the table fits. If that is not enough, it narrows any column.
func narrowToFit(columns []Column, widths []int, available int) {
	excess := -available - len(columnGap)
	for _, width := range widths {
		if width > 0 {
			excess += width + len(columnGap)
		}
	}
	excess = narrowWidest(widths, excess, func(c int) bool {
		isFlexible := columns[c].Fit != Whole && columns[c].Fit != Number
		return isFlexible && widths[c] > minReadableWidth
	})
	narrowWidest(widths, excess, func(c int) bool { return widths[c] > 1 })
}

// narrowWidest takes up to excess characters away, each from the widest column that canNarrow accepts.
// It returns how many it could not take.
func narrowWidest(widths []int, excess int, canNarrow func(column int) bool) int {
	for ; excess > 0; excess-- {
		widest := -1
		for c, width := range widths {
			if canNarrow(c) && (widest < 0 || width >= widths[widest]) {
				widest = c
			}
		}
		if widest < 0 {
			break
		}
		widths[widest]--
	}
	return excess
}
