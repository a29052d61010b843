package console

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

const (
	redrawDelay = 100 * time.Millisecond // after a bar has moved
	widestBar   = 60
	thinnestBar = 7
	leastName   = 6 // columns, so that "reduce" does not move the bar of "map"

	lineUp, eraseLine = "\x1b[A", "\x1b[K"
)

// board keeps rows of progress at the foot of a terminal, and prints text above them. It is safe for
// concurrent use.
type board struct {
	terminal io.Writer
	size     func() (columns, lines int)

	mu     sync.Mutex
	rows   []row
	drawn  int         // lines on the terminal
	redraw *time.Timer // nil if none is due
}

type row struct {
	name, detail string
	fraction     float64
}

func newBoard(terminal io.Writer) *board {
	return &board{terminal: terminal, size: func() (int, int) {
		if file, ok := terminal.(*os.File); ok {
			if columns, lines, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 && lines > 0 {
				return columns, lines
			}
		}
		return 80, 24
	}}
}

// set moves the row of that name, or adds it.
func (b *board) set(name, detail string, fraction float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	next := row{name, detail, min(max(fraction, 0), 1)}
	if i := slices.IndexFunc(b.rows, func(r row) bool { return r.name == name }); i >= 0 {
		b.rows[i] = next
	} else {
		b.rows = append(b.rows, next)
	}
	if b.redraw == nil {
		b.redraw = time.AfterFunc(redrawDelay, func() {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.redraw = nil
			b.draw("")
		})
	}
}

// remove leaves no trace of a row.
func (b *board) remove(name string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.rows = slices.DeleteFunc(b.rows, func(r row) bool { return r.name == name })
	b.draw("")
}

// print writes whole lines above the rows.
func (b *board) print(lines string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw(lines)
}

// leave lets go of the rows where they stand.
func (b *board) leave() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw("")
	b.rows, b.drawn = nil, 0
}

func (b *board) empty() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.rows) == 0
}

// draw writes once, so that the rows do not flicker.
func (b *board) draw(above string) {
	if b.drawn > 0 {
		// The first erasure is for the echo of a key such as ^C. They go line by line, since tmux keeps a
		// screen that is erased at once in its history.
		above = "\r" + eraseLine + strings.Repeat(lineUp+eraseLine, b.drawn) + above
	}
	lines := b.layOut()
	if b.drawn = len(lines); above != "" || b.drawn > 0 {
		fmt.Fprint(b.terminal, above+strings.Join(append(lines, ""), "\n"))
	}
}

// layOut keeps within the terminal, since a line that has wrapped or scrolled away cannot be erased.
func (b *board) layOut() (lines []string) {
	if len(b.rows) == 0 {
		return nil
	}
	columns, height := b.size()
	shown := b.rows
	if len(shown) >= height { // the cursor needs a line
		shown = shown[:max(height-2, 0)]
	}
	names, details := leastName, 0
	for _, r := range shown {
		names, details = max(names, runewidth.StringWidth(r.name)), max(details, runewidth.StringWidth(r.detail))
	}
	const percentage = len("  100%")
	names = max(min(names, columns-percentage), 1)
	bar := min(widestBar, columns-names-percentage-details-len("    "))
	for _, r := range shown {
		name := r.name
		if over := runewidth.StringWidth(name) - names; over > 0 { // its end tells it from the others
			name = runewidth.TruncateLeft(name, over+len(".."), "..")
		}
		line := runewidth.FillRight(name, names)
		if bar >= thinnestBar {
			line += "  " + drawBar(r.fraction, bar)
		}
		lines = append(lines, runewidth.Truncate(fmt.Sprintf("%s %4.0f%%  %s", line, 100*r.fraction, r.detail), columns, ""))
	}
	if more := len(b.rows) - len(shown); more > 0 && height > 1 {
		lines = append(lines, runewidth.Truncate(fmt.Sprintf("and %d more", more), columns, ""))
	}
	return lines
}

func drawBar(fraction float64, width int) string {
	width -= len("[]")
	done := ""
	if n := int(math.Round(fraction * float64(width))); n > 0 {
		done = strings.Repeat("=", n-1) + ">"
	}
	return "[" + done + strings.Repeat("-", width-len(done)) + "]"
}
