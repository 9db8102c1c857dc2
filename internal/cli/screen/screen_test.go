package screen_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ballast-storage/ballast/internal/cli/screen"
)

func draw(s screen.Screen, on func(*screen.Screen)) string {
	var out strings.Builder
	s.Out = &out
	on(&s)
	return out.String()
}

func TestOnlyATerminalWrapsAndPaints(t *testing.T) {
	item := func(s *screen.Screen) {
		s.Live(screen.Plain.Of("passing"))
		s.Item(screen.Plain.Of("- "), screen.Bad.Of("one two"), screen.Plain.Of("three\x1b[2J\nfour"))
	}
	assert.Equal(t, "- one two three[2J four\n", draw(screen.Screen{}, item))
	assert.Equal(t, "\rpassing \x1b[K\r\x1b[K- \x1b[31mone two\x1b[0m\n  three[2J four\n", draw(screen.Screen{Width: 15, Colour: true}, item))
}

func TestATableFitsItsTerminal(t *testing.T) {
	table := func(hosts ...string) func(*screen.Screen) {
		table := &screen.Table{
			Columns: []screen.Column{{Title: "HOST", Hosts: true}, {Title: "NAME"}, {Title: "NONE", Optional: true}, {Title: "MORE", Wide: true}},
		}
		for _, host := range hosts {
			table.Add(screen.Plain.Of(host), screen.Plain.Of("a-long-name-0001"), screen.Text{}, screen.Plain.Of("x"))
		}
		return func(s *screen.Screen) { s.Table(table) }
	}
	assert.Equal(t, "HOST            NAME\nw1.example.com  a-long-name-0001\n", draw(screen.Screen{}, table("w1.example.com")))
	assert.Equal(t, "HOST  NAME\nw1    a-long…me-0001\n", draw(screen.Screen{Width: 20}, table("w1.example.com")))
	assert.Contains(t, draw(screen.Screen{Width: 20}, table("w1.east", "w1.west")), "w1.west")
}
