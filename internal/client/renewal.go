package client

import (
	"fmt"

	"bobbin/conf"
	"bobbin/internal/hadoop/javaregex"
)

func readRenewalPattern(r *conf.Reader) string {
	const setting = "mapreduce.job.send-token-conf"
	pattern := r.String(setting, "")
	if _, err := javaregex.Compile(pattern); err != nil {
		r.Reject(setting, fmt.Sprintf("a regular expression for the names of properties (%v)", err))
		return ""
	}
	return pattern
}

// renewalSettings are the properties whose whole names match, as in YARNRunner.setTokenRenewerConf.
// Those that hold a secret stay behind, because the ResourceManager may log what it gets.
func renewalSettings(props *conf.Config, pattern string) map[string]string {
	names, err := javaregex.Compile(`\A(?:` + pattern + `)\z`)
	if pattern == "" || err != nil {
		return nil
	}
	settings, shown := map[string]string{}, props.Redacted()
	for name, value := range props.All() {
		if names.Reset([]byte(name)) == nil && names.Find() && shown.Get(name) == value {
			settings[name] = value
		}
	}
	return settings
}
