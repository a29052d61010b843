package login

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"bobbin/conf"
	"bobbin/internal/sys/lazy"
	"bobbin/internal/wire/kerberos"
)

const rulesKey = "hadoop.security.auth_to_local"

var (
	// A rule is DEFAULT, or RULE:[components:format](filter)s/from/to/g/L with all after ] optional.
	rulePattern = lazy.Pattern{Text: `^\s*(?:(?P<default>DEFAULT)|RULE:\[(?P<components>\d+):(?P<format>[^\]]*)\]` +
		`(?:\((?P<filter>[^)]*)\))?(?:(?P<substitute>s)/(?P<from>[^/]*)/(?P<to>[^/]*)/(?P<all>g)?)?)/?(?P<lower>L)?`}
	reference     = lazy.Pattern{Text: `\$\d+`}
	javaReference = lazy.Pattern{Text: `\\.|\$\d`}
)

// shortName maps a principal to a user name as Hadoop's KerberosName does.
func shortName(cfg *conf.Config, name, defaultRealm, defaultRules string) (string, error) {
	p := kerberos.ParsePrincipal(name)
	if p.Realm == "" && !strings.Contains(name, "/") {
		return name, nil
	}
	likeMIT := strings.EqualFold(cfg.Get(rulesKey+".mechanism"), "MIT")
	for rest := cmp.Or(cfg.Get(rulesKey), defaultRules); strings.TrimSpace(rest) != ""; {
		r := rule(rulePattern.Get().FindStringSubmatch(rest))
		if r == nil {
			return "", fmt.Errorf("%s has something other than a rule at %.60q: correct it", rulesKey, strings.TrimSpace(rest))
		}
		rest = rest[len(r[0]):]
		short, ok, err := r.apply(p, cmp.Or(defaultRealm, p.Realm))
		switch {
		case err != nil:
			return "", fmt.Errorf("the rule %s of %s cannot be used: %w", strings.TrimSpace(r[0]), rulesKey, err)
		case ok && !likeMIT && strings.ContainsAny(short, "/@"):
			return "", fmt.Errorf("the rule %s of %s turns %s into %s, which is not a user name: correct it", strings.TrimSpace(r[0]), rulesKey, name, short)
		case ok:
			return short, nil
		}
	}
	if likeMIT {
		return name, nil
	}
	return "", fmt.Errorf("no rule of %s gives a user name for %s: copy the rules from the cluster's core-site.xml, or run kinit as another principal", rulesKey, name)
}

// A rule is a match of rulePattern.
type rule []string

func (r rule) part(name string) string { return r[rulePattern.Get().SubexpIndex(name)] }

func (r rule) apply(p kerberos.Principal, defaultRealm string) (short string, ok bool, err error) {
	fields := append([]string{p.Realm}, strings.Split(p.Name, "/")...)
	switch {
	case r.part("default") != "":
		return fields[1], p.Realm == defaultRealm, nil
	case r.part("components") != strconv.Itoa(len(fields)-1):
		return "", false, nil
	}
	short = reference.Get().ReplaceAllStringFunc(r.part("format"), func(ref string) string {
		if i, bad := strconv.Atoi(ref[1:]); bad == nil && i < len(fields) {
			return fields[i]
		}
		err = fmt.Errorf("there is no component %s", ref)
		return ""
	})
	if err != nil {
		return "", false, err
	}
	if filter := r.part("filter"); filter != "" {
		if ok, err = regexp.MatchString("^(?:"+filter+")$", short); !ok {
			return "", false, err
		}
	}
	if r.part("substitute") != "" {
		short, err = substitute(short, r.part("from"), r.part("to"), r.part("all") != "")
	}
	if r.part("lower") != "" {
		short = strings.ToLower(short)
	}
	return short, true, err
}

// substitute is Java's replaceAll, or replaceFirst.
func substitute(text, from, to string, all bool) (string, error) {
	pattern, err := regexp.Compile(from)
	if err != nil {
		return "", err
	}
	to = javaReference.Get().ReplaceAllStringFunc(to, func(s string) string {
		if s[0] == '$' {
			return "${" + s[1:] + "}"
		}
		return strings.ReplaceAll(s[1:], "$", "$$")
	})
	if all {
		return pattern.ReplaceAllString(text, to), nil
	}
	m := pattern.FindStringSubmatchIndex(text)
	if m == nil {
		return text, nil
	}
	return text[:m[0]] + string(pattern.ExpandString(nil, to, text, m)) + text[m[1]:], nil
}
