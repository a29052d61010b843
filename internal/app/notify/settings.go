package notify

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"bobbin/conf"
	"bobbin/job/ids"
	"bobbin/job/stat"
)

const (
	prefix              = "mapreduce.job.end-notification."
	urlProperty         = prefix + "url"
	retriesProperty     = prefix + "retry.attempts"
	intervalProperty    = prefix + "retry.interval"
	maxTriesProperty    = prefix + "max.attempts"
	maxIntervalProperty = prefix + "max.retry.interval"
	timeoutProperty     = prefix + "timeout"
	proxyProperty       = prefix + "proxy"
	classProperty       = prefix + "custom-notifier-class"

	// mapred-default.xml makes these two final, so nobody can raise them.
	mostTries       = 5
	longestInterval = 5 * time.Second
)

// Settings say whom to tell of a job's end. The zero value tells nobody.
type Settings struct {
	template string // the URL, which may hold a secret
	timeout  time.Duration
	wanted   schedule

	// Only a job on YARN has these, as in Hadoop.
	limit schedule
	proxy *url.URL
	class string
}

type schedule struct {
	tries    int64
	interval time.Duration
}

// ReadSettings reads them.
func ReadSettings(r *conf.Reader) Settings {
	s := Settings{template: readURL(r)}
	if s.template == "" {
		return s
	}
	count := func(name string, def int) int64 {
		n := r.Int(name, def)
		if n < 0 {
			r.Reject(name, "at least 0")
			return int64(def)
		}
		return int64(n)
	}
	interval := func(name string, def int) time.Duration {
		if n := r.Int(name, def); n >= 0 {
			return time.Duration(n) * time.Millisecond
		}
		return longestInterval // as JobEndNotifier takes a negative one
	}
	s.timeout = time.Duration(count(timeoutProperty, 5000)) * time.Millisecond
	s.wanted = schedule{count(retriesProperty, 0) + 1, interval(intervalProperty, 1000)}
	s.limit = schedule{min(count(maxTriesProperty, mostTries), mostTries), min(interval(maxIntervalProperty, 5000), longestInterval)}
	s.proxy, s.class = readProxy(r), r.String(classProperty, "")
	return s
}

func readURL(r *conf.Reader) string {
	template := r.String(urlProperty, "")
	if _, ok := fill(template, ids.Job{}, stat.Succeeded); !ok && template != "" {
		r.Reject(urlProperty, "an http:// or https:// URL with a host, with %20 for a space and %25 for a percent sign")
		template = ""
	}
	if bad, ok := errors.AsType[*conf.ValueError](r.Err()); ok && bad.Name == urlProperty {
		bad.Value = "<redacted>" // there is no telling which part of a malformed URL is its host
	}
	return template
}

// fill makes the URL for one job.
func fill(template string, id ids.Job, state stat.State) (_ *url.URL, ok bool) {
	u, err := url.Parse(strings.NewReplacer("$jobId", id.String(), "$jobStatus", string(state)).Replace(template))
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" &&
		(u.Port() == "" || isPort(u.Port())) && !strings.Contains(template, " ")
}

// readProxy reads [TYPE@]HOST:PORT. JobEndNotifier takes every type but socks for HTTP.
func readProxy(r *conf.Reader) *url.URL {
	text := r.String(proxyProperty, "")
	if text == "" {
		return nil
	}
	proxy := &url.URL{Scheme: "http"}
	if kind, rest, typed := strings.Cut(text, "@"); typed {
		if text = rest; strings.EqualFold(kind, "socks") {
			proxy.Scheme = "socks5"
		}
	}
	colon := strings.LastIndex(text, ":")
	if colon <= 0 || !isPort(text[colon+1:]) || strings.ContainsAny(text, "/@ ") {
		r.Reject(proxyProperty, "HOST:PORT, http@HOST:PORT or socks@HOST:PORT")
		return nil
	}
	proxy.Host = net.JoinHostPort(strings.Trim(text[:colon], "[]"), text[colon+1:])
	return proxy
}

func isPort(text string) bool {
	port, err := strconv.ParseUint(text, 10, 16)
	return err == nil && port > 0
}

// CheckNative returns a *conf.NeedsJavaError if only Hadoop's own master can send the notification,
// and otherwise a warning for each setting that will not do what it says.
func (s Settings) CheckNative(onYARN bool) (warnings []string, _ error) {
	warnIf := func(applies bool, format string, args ...any) {
		if applies {
			warnings = append(warnings, fmt.Sprintf(format, args...))
		}
	}
	switch {
	case !onYARN:
		const direct = "%s has no effect on a local job, as in Hadoop: the URL is called directly"
		warnIf(s.class != "", direct, classProperty)
		warnIf(s.proxy != nil, direct, proxyProperty)
	case s.class != "":
		return nil, &conf.NeedsJavaError{Reason: fmt.Sprintf("%s=%s asks for a class that bobbin does not have", classProperty, s.class)}
	default:
		warnIf(s.wanted.tries > s.limit.tries, "the job's end notification is tried at most %d times, which is the limit of %s", s.limit.tries, maxTriesProperty)
		warnIf(s.wanted.tries > 1 && s.wanted.interval > s.limit.interval, "%s is cut to %v, which is the limit of %s", intervalProperty, s.limit.interval, maxIntervalProperty)
	}
	return warnings, nil
}
