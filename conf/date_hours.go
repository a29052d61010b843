package conf

import "time"

// An hour lasts while the clock shows its number. So where clocks change by half an hour, one lasts
// 30 or 90 minutes, and where they go back a whole hour, two have the same number.

// wallHour returns the hour that the clock shows at t, as if it were in UTC.
func wallHour(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second).Truncate(time.Hour)
}

// hourStart returns the first instant of the hour that t is in.
func hourStart(t time.Time) time.Time {
	start := t.Truncate(time.Second).Add(-time.Duration(t.Minute()*60+t.Second()) * time.Second)
	changed, _ := t.ZoneBounds()
	if changed.IsZero() || !changed.After(start) {
		return start
	}
	if before := changed.Add(-time.Second); wallHour(before).Equal(wallHour(t)) {
		return hourStart(before)
	}
	return changed
}

// addHours goes from the start of one hour to that of another.
func addHours(t time.Time, n int) time.Time {
	for n != 0 {
		// Only the hours around a change of the clocks are taken one by one.
		changed, changes := t.ZoneBounds()
		room := max(n, -n)
		if n < 0 && !changed.IsZero() {
			room = min(room, int(t.Sub(changed)/time.Hour)-1)
		} else if n > 0 && !changes.IsZero() {
			room = min(room, int(changes.Sub(t)/time.Hour)-1)
		}
		switch aligned := t.Minute() == 0 && t.Second() == 0; {
		case aligned && room > 0 && n > 0:
			t, n = time.Unix(t.Unix()+int64(room)*3600, 0).In(t.Location()), n-room
		case aligned && room > 0:
			t, n = time.Unix(t.Unix()-int64(room)*3600, 0).In(t.Location()), n+room
		case n > 0:
			t, n = nextHour(t), n-1
		default:
			t, n = hourStart(t.Add(-time.Second)), n+1
		}
	}
	return t
}

func nextHour(t time.Time) time.Time {
	for probe := t; ; probe = probe.Add(15 * time.Minute) {
		if start := hourStart(probe); start.After(t) {
			return start
		}
	}
}

// firstHourFrom returns the first hour in which the clock shows wall or later. time.Date leaves open
// what it makes of a time that is skipped or repeated.
func (c calendar) firstHourFrom(wall time.Time) time.Time {
	const beyondAnyOffset = 16 * time.Hour
	_, before := wall.Add(-beyondAnyOffset).In(c.zone).Zone()
	_, after := wall.Add(beyondAnyOffset).In(c.zone).Zone()
	t := hourStart(wall.Add(-time.Duration(max(before, after)) * time.Second).In(c.zone))
	for wallHour(t).Before(wall) {
		t = nextHour(t)
	}
	return t
}
