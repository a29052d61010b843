package conf

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/sys/lazy"
)

// dateLayouts are the directives of strftime that Go's layouts have too.
var dateLayouts = [256]string{
	'Y': "2006", 'y': "06", 'm': "01", 'd': "02", 'e': "_2", 'j': "002", 'F': "2006-01-02",
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'B': "January",
	'H': "15", 'M': "04", 'S': "05", 'T': "15:04:05", 'z': offsetLayout,
}

const allDirectives = "%Y %y %m %d %e %j %F %a %A %b %B %G %V %u %w %H %M %S %T %z %s and %%"

var directive = lazy.Pattern{Text: `(?s)%(-?)(.?)`}

// format is strftime in the C locale. A day's time is that of its first instant.
func (c calendar) format(d date, format string) (text string, err error) {
	text = directive.Get().ReplaceAllStringFunc(format, func(written string) string {
		letter, unpadded := strings.CutPrefix(written[1:], "-")
		value, ok := c.field(d, letter)
		if !ok && err == nil {
			err = fmt.Errorf("has the unknown format %s; the choices are %s, and %%-d and the like for no padding", written, allDirectives)
		}
		if unpadded && ok {
			return strings.TrimLeft(value[:len(value)-1], "0 ") + value[len(value)-1:]
		}
		return value
	})
	return text, err
}

func (c calendar) field(d date, letter string) (string, bool) {
	switch year, week := d.at.ISOWeek(); letter {
	case "":
		return "", false
	case "%":
		return "%", true
	case "G":
		return fmt.Sprintf("%04d", year), true
	case "V":
		return fmt.Sprintf("%02d", week), true
	case "u":
		return strconv.Itoa(int(d.at.Weekday()-time.Monday+7)%7 + 1), true
	case "w":
		return strconv.Itoa(int(d.at.Weekday())), true
	case "s":
		return strconv.FormatInt(c.start(d).Unix(), 10), true
	case "H", "M", "S", "T", "z":
		return c.start(d).Format(dateLayouts[letter[0]]), true
	}
	layout := dateLayouts[letter[0]]
	return d.at.Format(layout), layout != ""
}

// hasDirective reports whether format uses one of the letters.
func hasDirective(format, letters string) bool {
	for _, match := range directive.Get().FindAllStringSubmatch(format, -1) {
		if match[2] != "" && strings.Contains(letters, match[2]) {
			return true
		}
	}
	return false
}
