package conf

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"bobbin/internal/sys/lazy"
)

// A date is a day of the calendar, or an hour of a time zone's clock.
type date struct {
	// at is an hour's first instant. A day's is midnight in UTC, where every day has one.
	at       time.Time
	hourly   bool
	spelling spelling
}

// spelling holds the layouts of a day and of its hours.
type spelling struct{ day, hour string }

// spellings are those that cannot be misread. A date is written as it was read.
var spellings = []spelling{
	{"2006-01-02", "2006-01-02T15"},
	{"20060102", "2006010215"},
	{"2006/01/02", "2006/01/02/15"},
	{"2006-01-02", "2006-01-02-15"},
	{"2006-01-02", "2006-01-02/15"},
	{"2006-01-02", "2006-01-02 15"},
	{"2006-01-02", "2006-01-02T15:00"},
	{"2006-01-02", "2006-01-02T15:00:00"},
	{"20060102", "20060102T15"},
}

const offsetLayout = "-0700"

// calendar reads, writes and shifts the dates of one time zone.
type calendar struct {
	zone *time.Location
	now  time.Time
	// exact makes two values of an hour that the clock repeats; the second is written with its offset.
	exact bool
}

var (
	errNotDate = errors.New("is neither a day such as 2024-03-01 nor an hour such as 2024-03-01T05")
	errNoSuch  = errors.New("is not in the calendar")
	errSkipped = errors.New("is skipped by the clocks")
)

// parse returns the next hour along with errSkipped.
func (c calendar) parse(text string) (date, error) {
	for _, s := range spellings {
		if at, ok := parseExactly(s.day, text); ok {
			return date{at, false, s}, nil
		}
		if wall, ok := parseExactly(s.hour, text); ok {
			d := date{c.firstHourFrom(wall), true, s}
			if !wallHour(d.at).Equal(wall) {
				return d, fmt.Errorf("%w of %s", errSkipped, c.zoneName())
			}
			return d, nil
		}
		if at, ok := parseExactly(s.hour+offsetLayout, text); ok {
			if at.In(c.zone).Format(s.hour+offsetLayout) != text {
				return date{}, fmt.Errorf("is not an hour of %s, whose offset is then %s", c.zoneName(), at.In(c.zone).Format(offsetLayout))
			}
			return date{hourStart(at.In(c.zone)), true, s}, nil
		}
	}
	if shape := zeroDigits(text); shape == "0000-00-00" || shape == "0000-00-00T00" {
		return date{}, errNoSuch
	}
	return date{}, errNotDate
}

func parseExactly(layout, text string) (time.Time, bool) {
	if len(layout) != len(text) {
		return time.Time{}, false
	}
	at, err := time.ParseInLocation(layout, text, time.UTC)
	return at, err == nil && at.Format(layout) == text
}

func zeroDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return '0'
		}
		return r
	}, text)
}

func (c calendar) zoneName() string {
	if c.zone == time.Local {
		return "this machine's time zone"
	}
	return c.zone.String()
}

func (c calendar) text(d date) string {
	switch {
	case !d.hourly:
		return d.at.Format(d.spelling.day)
	case c.exact && c.repeats(d):
		return d.at.Format(d.spelling.hour + offsetLayout)
	}
	return d.at.Format(d.spelling.hour)
}

// repeats reports whether the clock has shown the hour d before.
func (c calendar) repeats(d date) bool { return c.firstHourFrom(wallHour(d.at)).Before(d.at) }

// lastLike returns the second of two hours with the number of d, or else d.
func (c calendar) lastLike(d date) time.Time {
	return addHours(c.firstHourFrom(wallHour(d.at).Add(time.Hour)), -1)
}

// named returns what today, yesterday or now stands for.
func (c calendar) named(word string) (date, bool) {
	now := c.now.In(c.zone)
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, time.UTC)
	switch strings.ToLower(word) {
	case "today":
		return date{today, false, spellings[0]}, true
	case "yesterday":
		return date{today.AddDate(0, 0, -1), false, spellings[0]}, true
	case "now":
		d := date{hourStart(now), true, spellings[0]}
		if !c.exact {
			// Else now-1h would be this same hour, which is not over.
			d.at = c.firstHourFrom(wallHour(now))
		}
		return d, true
	}
	return date{}, false
}

const shiftPattern = `(?: *[-+] *\d+ *[A-Za-z]+)*`

var (
	oneShift = lazy.Pattern{Text: `([-+]) *(\d+) *([A-Za-z]+)`}
	// shiftedText is a date or a word for one, and its shifts.
	shiftedText = lazy.Pattern{Text: `^(.+?)(` + shiftPattern + `)$`}
	// startsNamed also finds a word whose shift is mistyped.
	startsNamed = lazy.Pattern{Text: `^(?i:today|yesterday|now) *($|[-+] *\d)`}
)

// evaluate reads text such as 2024-03-01, yesterday or now-3h. Its errors do not repeat the text.
func (c calendar) evaluate(text string) (date, error) {
	parts := shiftedText.Get().FindStringSubmatch(text)
	if parts == nil {
		return date{}, errNotDate
	}
	d, named := c.named(parts[1])
	if !named {
		var err error
		if d, err = c.parse(parts[1]); err != nil && startsNamed.Get().MatchString(text) {
			return d, errShift
		} else if err != nil {
			return d, err
		}
	}
	return c.shift(d, parts[2])
}

const maxShift = 99_999

var errShift = errors.New("has a shift that is not a number and a unit; the units are h, d, w, mo and y, as in -1d")

// shift applies shifts such as -1mo+2d from the left.
func (c calendar) shift(d date, shifts string) (date, error) {
	for _, shift := range oneShift.Get().FindAllStringSubmatch(shifts, -1) {
		n, err := strconv.Atoi(shift[1] + shift[2])
		if err != nil || max(n, -n) > maxShift {
			return d, fmt.Errorf("has a shift of more than %d", maxShift)
		}
		switch unit := strings.ToLower(shift[3]); {
		case unit == "h":
			if n > 0 && d.hourly && !c.exact {
				d.at = c.lastLike(d) // else ${hour+1h} would be no end for ${hour}
			}
			d = date{addHours(c.start(d), n), true, d.spelling}
		case unit == "d":
			d = c.addDays(d, n)
		case unit == "w":
			d = c.addDays(d, 7*n)
		case unit == "mo", unit == "m" && !d.hourly: // beside an hour it may mean minutes
			d = c.addMonths(d, n)
		case unit == "y":
			d = c.addMonths(d, 12*n)
		default:
			return d, errShift
		}
		if year := d.at.Year(); year < 1 || year > 9999 {
			return d, errors.New("is outside the years 1 to 9999")
		}
	}
	return d, nil
}

// addDays keeps an hour's place on the clock.
func (c calendar) addDays(d date, n int) date {
	if !d.hourly {
		d.at = d.at.AddDate(0, 0, n)
	} else if n != 0 {
		d.at = c.firstHourFrom(wallHour(d.at).AddDate(0, 0, n))
	}
	return d
}

// addMonths stops at the last day of a shorter month.
func (c calendar) addMonths(d date, n int) date {
	year, month, day := d.at.Date()
	last := time.Date(year, month+time.Month(n)+1, 0, 0, 0, 0, 0, time.UTC)
	target := last.AddDate(0, 0, min(day-last.Day(), 0))
	return c.addDays(d, int((target.Unix()-time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix())/(24*60*60)))
}

// start returns a date's first instant.
func (c calendar) start(d date) time.Time {
	if d.hourly {
		return d.at
	}
	return c.firstHourFrom(d.at)
}

// hoursOf returns the first and last hour of a span of days.
func (c calendar) hoursOf(first, last date) (date, date) {
	return date{c.start(first), true, first.spelling}, date{addHours(c.start(c.addDays(last, 1)), -1), true, last.spelling}
}

var (
	errMixed    = errors.New("goes between a day and an hour")
	errBackward = errors.New("goes backward; put the earlier end first")
	errTooLong  = errors.New("is too long")
)

// span lists the dates from first to last, if there are at most limit.
func (c calendar) span(first, last date, limit int) ([]date, error) {
	if first.hourly != last.hourly {
		return nil, errMixed
	}
	if first.at.After(last.at) {
		return nil, errBackward
	}
	var dates []date
	for d := first; !d.at.After(last.at); {
		if len(dates) == limit {
			return nil, errTooLong
		}
		if dates = append(dates, d); d.hourly {
			d.at = addHours(d.at, 1)
		} else {
			d = c.addDays(d, 1)
		}
	}
	return dates, nil
}
