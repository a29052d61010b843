package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bobbin/internal/sys/lazy"
)

// Command is a -mapper, -combiner or -reducer argument, cut into words.
type Command struct {
	Text  string
	Words []string
	bars  []bar
}

// bar is a | outside quotes that stands between blanks.
type bar struct {
	word, offset int
}

// ParseCommand cuts text as PipeMapRed does: at spaces and at quotes of both
// kinds. Empty words vanish, and neither backslash nor tab is special.
func ParseCommand(text string) Command {
	c := Command{Text: text}
	var quote byte
	start := 0
	endWord := func(end int) {
		if word := text[start:end]; word != "" {
			if word == "|" && quote == 0 {
				c.bars = append(c.bars, bar{word: len(c.Words), offset: start})
			}
			c.Words = append(c.Words, word)
		}
		start = end + 1
	}
	for i := range len(text) {
		switch char := text[i]; {
		case quote == 0 && char == ' ':
			endWord(i)
		case quote == 0 && (char == '\'' || char == '"'):
			endWord(i)
			quote = char
		case quote != 0 && char == quote:
			endWord(i)
			quote = 0
		}
	}
	endWord(len(text))
	return c
}

// Place is where programs are looked for: a task's folder, and then PATH.
type Place struct {
	Dir, Path string
}

// Find returns the file that a program's name means, or "". As in Hadoop's
// PathFinder, the task's folder comes first, and a relative path is looked
// for under each folder.
func (p Place) Find(name string) string {
	if filepath.IsAbs(name) {
		if info, err := os.Stat(name); err == nil && !info.IsDir() {
			return name
		}
		return ""
	}
	for i, dir := range append([]string{p.Dir}, filepath.SplitList(p.Path)...) {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.Dir, dir)
		}
		file := dir + string(filepath.Separator) + name
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() && (i == 0 || info.Mode()&0o111 != 0) {
			return file
		}
	}
	return ""
}

// Stages returns the commands of a pipeline, or the command alone. A bare |
// joins two stages only if a program follows it, so `cut -d | -f 2` is one.
func (c Command) Stages(isProgram func(name string) bool) []Command {
	var stages []Command
	start := 0
	for _, b := range c.bars {
		if b.word > 0 && b.word+1 < len(c.Words) && isProgram(c.Words[b.word+1]) {
			stages = append(stages, ParseCommand(c.Text[start:b.offset]))
			start = b.offset + 1
		}
	}
	if stages == nil {
		return []Command{c}
	}
	return append(stages, ParseCommand(c.Text[start:]))
}

// Behind returns the stage of a pipeline in which c's words are arguments of another program.
func (c Command) Behind(words []string) Command {
	for _, word := range slices.Backward(words) {
		c = Command{Text: ShellQuote(word) + " " + c.Text}
	}
	return c
}

// PipelineScript returns a script for sh that runs stages as a pipeline, with
// the task's folder first on PATH. sh reports only the last stage's status, so
// each earlier one that fails appends "NUMBER STATUS" to the file statuses.
func PipelineScript(stages []Command, dir, statuses string) string {
	texts := make([]string, len(stages))
	for i, stage := range stages {
		texts[i] = stage.Text
	}
	for i, text := range texts[:len(texts)-1] {
		start, sure := lastCommand(text)
		if !sure {
			break
		}
		if start >= 0 {
			texts[i] = fmt.Sprintf("%s{ %s || echo %d $? >>%s; } ", text[:start], text[start:], i, ShellQuote(statuses))
		}
	}
	return "PATH=" + ShellQuote(dir) + `:"$PATH"; ` + strings.Join(texts, "|")
}

var (
	// opening is the shell's words that a command may follow.
	opening = lazy.Pattern{Text: `^(\s*(\{|do|then|else)\s)*`}
	// compound starts or ends what cannot stand between braces by itself, or whose status is only a test.
	compound   = lazy.Pattern{Text: `^\s*(!|\}|done|elif|esac|fi|for|if|until|while|$)(\s|$)`}
	assignment = lazy.Pattern{Text: `^\w+=`}
)

// Program names what writes a stage's output: grep, in `cd x && LC_ALL=C grep y`.
func (c Command) Program() string {
	start, _ := lastCommand(c.Text)
	for _, word := range ParseCommand(c.Text[max(start, 0):]).Words {
		if !assignment.Get().MatchString(word) {
			return word
		}
	}
	return c.Words[0]
}

// lastCommand returns where the simple command starts that feeds the bar after text, or -1 if a
// compound one does. It is not sure if that bar, and so any later one, may be no pipe at all.
func lastCommand(text string) (start int, sure bool) {
	var quote byte
	depth, balanced := 0, true
	for i := 0; i < len(text); i++ {
		switch char := text[i]; {
		case char == '\\' && quote != '\'':
			i++
		case quote != 0:
			if char == quote {
				quote = 0
			}
		case char == '\'' || char == '"' || char == '`':
			quote = char
		case char == '(':
			depth++
		case char == ')':
			depth--
			balanced = balanced && depth >= 0
		case char == '#' && (i == 0 || text[i-1] == ' '):
			return -1, false
		case depth > 0 || char == '&' && i > 0 && text[i-1] == '>':
		case char == ';' || char == '&' || char == '\n' || char == '|' && i > 0 && text[i-1] == '|':
			start = i + 1
		}
	}
	start += len(opening.Get().FindString(text[start:]))
	if quote != 0 || strings.HasPrefix(strings.TrimSpace(text[start:]), "case ") || depth > 0 && strings.Contains(text, "((") {
		return -1, false
	}
	if depth != 0 || !balanced || compound.Get().MatchString(text[start:]) {
		return -1, true
	}
	return start, true
}

// ShellQuote makes one word for sh of any text.
func ShellQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
