package screen

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

const (
	gap = 2
	// narrowest is the least that a column is cut to.
	narrowest = 12
)

// Column describes one column of a table.
type Column struct {
	Title string
	// Wide columns show only in a wide table, and Optional ones only if a row has a value.
	Wide, Optional bool
	// Hosts holds host names, which lose their domain where the terminal is too narrow.
	Hosts bool
	// Whole is never cut, since people copy from it.
	Whole bool
}

// Table is rows under titles.
type Table struct {
	Columns []Column
	// Indent is the width of the left margin.
	Indent int
	// Wide shows all columns in full, whatever the terminal's width.
	Wide bool

	rows [][]Text
}

// Add appends a row, with a cell for each column.
func (t *Table) Add(cells ...Text) { t.rows = append(t.rows, cells) }

type laidOut struct {
	Column
	cells []Text
	width int
}

func (c *laidOut) measure() {
	c.width = 0
	for _, cell := range c.cells {
		c.width = max(c.width, cell.width())
	}
}

var domain = regexp.MustCompile(`\.[^/ ]+`)

// Table writes a table. An empty cell shows as a dash, so that awk finds every column.
func (s *Screen) Table(t *Table) {
	var columns []*laidOut
	for i, column := range t.Columns {
		tooWide := column.Wide && !t.Wide
		unused := column.Optional && !slices.ContainsFunc(t.rows, func(row []Text) bool { return row[i].Value != "" })
		if tooWide || unused {
			continue
		}
		laid := &laidOut{Column: column, cells: []Text{Dim.Of(column.Title)}}
		for _, row := range t.rows {
			laid.cells = append(laid.cells, Text{cmp.Or(row[i].Value, "-"), row[i].Style})
		}
		laid.measure()
		columns = append(columns, laid)
	}
	if s.Terminal() && !t.Wide {
		fit(columns, s.Width-t.Indent)
	}
	for row := range len(t.rows) + 1 {
		var line strings.Builder
		line.WriteString(strings.Repeat(" ", t.Indent))
		for _, column := range columns {
			cell := column.cells[row]
			cell.Value = cutMiddle(cell.Value, column.width)
			line.WriteString(s.paint(cell) + strings.Repeat(" ", column.width-cell.width()+gap))
		}
		s.write(line.String())
	}
}

// fit first drops the domains of hosts, and then narrows the widest columns.
func fit(columns []*laidOut, room int) {
	excess := func() int {
		total := -gap
		for _, column := range columns {
			total += column.width + gap
		}
		return total - room
	}
	if excess() > 0 {
		for _, column := range columns {
			if column.Hosts {
				column.dropDomains()
			}
		}
	}
	for excess() > 0 {
		cuttable := slices.DeleteFunc(slices.Clone(columns), func(c *laidOut) bool { return c.Whole })
		widest := slices.MaxFunc(cuttable, func(a, b *laidOut) int { return a.width - b.width })
		if widest.width <= narrowest {
			return
		}
		widest.width--
	}
}

// dropDomains leaves the names alone if two hosts would then look the same.
func (c *laidOut) dropDomains() {
	short, full := slices.Clone(c.cells), map[string]string{}
	for i, cell := range c.cells {
		short[i].Value = domain.ReplaceAllString(cell.Value, "")
		if other, seen := full[short[i].Value]; seen && other != cell.Value {
			return
		}
		full[short[i].Value] = cell.Value
	}
	c.cells = short
	c.measure()
}

// cutMiddle keeps both ends, since generated names differ at the end.
func cutMiddle(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		head := (width - 1) / 2
		return string(runes[:head]) + "…" + string(runes[len(runes)-(width-1-head):])
	}
	return text
}
