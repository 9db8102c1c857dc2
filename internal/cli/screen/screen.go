// Package screen lays text out for a terminal, or as plain lines for a pipe.
package screen

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Style is how a piece of text stands out. Its value is an ANSI code.
type Style string

// The styles.
const (
	Plain Style = ""
	Bold  Style = "1"
	Dim   Style = "2"
	Bad   Style = "31"
	Good  Style = "32"
	Warn  Style = "33"
)

// Text is a piece of one line.
type Text struct {
	Value string
	Style Style
}

// Sprintf returns text in this style. Control characters are dropped, since names and messages are
// other people's and could otherwise steer the terminal.
func (s Style) Sprintf(format string, args ...any) Text {
	return Text{Style: s, Value: strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return -1
		}
		return r
	}, fmt.Sprintf(format, args...))}
}

// Of returns the value in this style.
func (s Style) Of(value string) Text { return s.Sprintf("%s", value) }

func (t Text) width() int { return utf8.RuneCountInString(t.Value) }

// Screen is where output goes.
type Screen struct {
	Out io.Writer
	// Width is zero unless Out is a terminal. Only then are lines wrapped, cut or redrawn.
	Width, Height int
	Colour        bool

	// live is set while the last line is one that Live will replace.
	live bool
}

// New measures out, and honours NO_COLOR and TERM=dumb.
func New(out io.Writer) *Screen {
	s := &Screen{Out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		s.Width, s.Height, _ = term.GetSize(int(file.Fd())) // Zero for anything but a terminal.
		s.Colour = s.Terminal() && os.Getenv("NO_COLOR") == ""
	}
	return s
}

// Terminal reports whether a person is looking.
func (s *Screen) Terminal() bool { return s.Width > 0 }

func (s *Screen) paint(t Text) string {
	if !s.Colour || t.Style == Plain || t.Value == "" {
		return t.Value
	}
	return "\x1b[" + string(t.Style) + "m" + t.Value + "\x1b[0m"
}

func (s *Screen) write(line string) {
	s.EndLive()
	fmt.Fprintln(s.Out, strings.TrimRight(line, " "))
}

// Heading begins a section.
func (s *Screen) Heading(title string) {
	s.Blank()
	s.Line(Bold.Of(title))
}

// Blank writes an empty line.
func (s *Screen) Blank() { s.write("") }

// Printf writes a plain paragraph.
func (s *Screen) Printf(format string, args ...any) { s.Line(Plain.Sprintf(format, args...)) }

// Line writes a paragraph, with a space between its parts.
func (s *Screen) Line(parts ...Text) { s.Item(Text{}, parts...) }

// Item writes a paragraph after a lead, such as a bullet. Further lines hang below its first word.
func (s *Screen) Item(lead Text, parts ...Text) {
	line, used := s.paint(lead), lead.width()
	for _, part := range parts {
		var run []string
		for word := range strings.FieldsSeq(part.Value) {
			length := utf8.RuneCountInString(word)
			if used > lead.width() && s.Terminal() && used+length > s.Width {
				s.write(line + s.paint(Text{strings.Join(run, " "), part.Style}))
				line, used, run = strings.Repeat(" ", lead.width()), lead.width(), nil
			}
			run, used = append(run, word), used+length+1
		}
		if len(run) > 0 {
			line += s.paint(Text{strings.Join(run, " "), part.Style}) + " "
		}
	}
	s.write(line)
}

// Live shows a line that the next output replaces. It shows nothing in a pipe.
func (s *Screen) Live(parts ...Text) {
	if !s.Terminal() {
		return
	}
	line, left := "\r", s.Width-1
	for _, part := range parts {
		if left > 1 {
			part.Value = cut(part.Value, left-1)
			line, left = line+s.paint(part)+" ", left-part.width()-1
		}
	}
	fmt.Fprint(s.Out, line+"\x1b[K")
	s.live = true
}

// EndLive erases what Live showed.
func (s *Screen) EndLive() {
	if s.live {
		fmt.Fprint(s.Out, "\r\x1b[K")
		s.live = false
	}
}

// Redraw replaces all that a terminal shows, with as much of the frame as fits.
func (s *Screen) Redraw(frame string) {
	lines := strings.Split(strings.TrimRight(frame, "\n"), "\n")
	if room := max(s.Height-1, 2); len(lines) > room {
		lines = append(lines[:room-1], s.paint(Dim.Sprintf("… %d more lines need a taller window", len(lines)-room+1)))
	}
	fmt.Fprint(s.Out, "\x1b[H"+strings.Join(lines, "\x1b[K\n")+"\x1b[K\n\x1b[J")
}

// Bar draws a share between 0 and 1. Anything above zero shows.
func (s *Screen) Bar(share float64, width int) string {
	filled := min(max(int(share*float64(width)+0.5), 0), width)
	if share > 0 {
		filled = max(filled, 1)
	}
	if s.Terminal() {
		return strings.Repeat("█", filled) + strings.Repeat("░", width-filled)
	}
	return "[" + strings.Repeat("#", filled) + strings.Repeat(".", width-filled) + "]"
}

func cut(text string, width int) string {
	if runes := []rune(text); len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return text
}
