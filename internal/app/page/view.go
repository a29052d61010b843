package page

import (
	"cmp"
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"sync"
	"time"

	"bobbin/conf"
	"bobbin/internal/sys/units"
	"bobbin/job/stat"
)

//go:embed assets
var assets embed.FS

func asset(name string) string {
	data, _ := assets.ReadFile("assets/" + name)
	return string(data)
}

// policy lets a browser run our own script and style and nothing else, whatever a job's text may hold. That
// matters most behind YARN's proxy, where the page has the ResourceManager's origin.
func policy() string {
	hash := func(name string) string {
		sum := sha256.Sum256([]byte(asset(name)))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return "default-src 'none'; base-uri 'none'; connect-src 'self'; form-action 'self'; img-src data:; script-src " + hash("page.js") + "; style-src " + hash("page.css")
}

// templates are parsed on first use, since most runs of bobbin show no page.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"policy":   policy,
		"style":    func() template.CSS { return template.CSS(asset("page.css")) },
		"script":   func() template.JS { return template.JS(asset("page.js")) },
		"duration": units.Duration,
		"millis":   func(n int64) string { return units.Duration(time.Duration(n) * time.Millisecond) },
		"size":     units.Size,
		"number":   withCommas,
		"percent":  func(fraction float64) string { return fmt.Sprintf("%d%%", int(100*fraction)) },
		"place":    func(percent float64) string { return fmt.Sprintf("%.2f%%", percent) },
		"moment":   func(t time.Time) string { return t.Local().Format(time.DateTime + " MST") },
		"elapsed": func(s stat.Status) string {
			return units.Duration(max(0, cmp.Or(s.Finished, time.Now()).Sub(s.Submitted)))
		},
		"lower": func(word any) string { return strings.ToLower(fmt.Sprint(word)) },
	}).ParseFS(assets, "assets/*.html"))
})

// withCommas stands in for x/text's printer, whose tables would go to every node.
func withCommas(n any) string {
	text := fmt.Sprint(n)
	for at := len(text) - 3; at > 0 && text[at-1] != '-'; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

// view is what the template of a job is given.
type view struct {
	stat.Status
	File     bool // the page stands alone, so nothing may lead to a server
	Listed   bool // there is a list of jobs to go back to
	ReadAt   time.Time
	Failure  *stat.Attempt
	Timeline timeline
	Sizes    partitions
	Attempts listing
	Own      []setting
	Site     []setting
}

type setting struct{ Name, Value string }

func (j *job) view(q query) view {
	v := view{
		Status: j.status, ReadAt: j.readAt, Own: j.own, Site: j.site,
		Timeline: drawTimeline(j.attempts()), Sizes: measurePartitions(j.status, j.attempts()), Attempts: list(j.attempts(), q),
	}
	if blamed, ok := j.status.Blamed(); ok {
		v.Failure = &blamed
	}
	return v
}

// settingsOf parts a job's own settings from those of the site and the defaults, and hides their secrets.
func settingsOf(props *conf.Config) (own, site []setting) {
	shown := props.Redacted()
	for name := range shown.All() {
		if s := (setting{name, shown.AsTyped(name)}); shown.FromSite(name) || shown.Source(name) == conf.SourceDefault {
			site = append(site, s)
		} else {
			own = append(own, s)
		}
	}
	return own, site
}

// Live says whether the page is to keep asking for news.
func (v view) Live() bool { return !v.File && !v.State.Final() }

// WriteFile writes a job's page, with every attempt, as one file that needs no other.
func WriteFile(ctx context.Context, w io.Writer, record Record) error {
	j := newJob(record)
	if err := j.read(ctx, time.Now()); err != nil {
		return err
	}
	v := j.view(query{})
	v.File = true
	return templates().ExecuteTemplate(w, "job.html", v)
}
