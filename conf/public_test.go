package conf

import (
	"strings"
	"testing"
)

func TestAJobIsNamedAfterItsMapper(t *testing.T) {
	t.Setenv("API_TOKEN", "hunter2-hunter2")
	for mapper, want := range map[string]string{
		"cat":                                    "cat",
		"./bin/map.py --day 1":                   "map.py",
		"/usr/bin/python3.11 -u 'jobs/map.py' x": "map.py",
		"env LANG=C A=b/c perl -w count.pl":      "count.pl",
		"awk -f sum.awk":                         "sum.awk",
		"awk '{print $1}' x.awk":                 "awk",
		"sh -c 'login.sh swordfish'":             "sh",
		"python3 -m tool x.py":                   "python3",
		"python3 --key=a/b.py swordfish":         "python3",
		"grep private.py":                        "grep",
		"zähle.sh | sort":                        "zähle.sh",
		"org.apache.hadoop.mapred.lib.NoneSuch":  "NoneSuch",
		"IdentityMapper":                         "IdentityMapper",
		"env 'KEY=two words' tool":               fallbackName,
		"env KEY='two words' tool":               fallbackName,
		"./hunter2-hunter2.sh":                   fallbackName,
		"${user.name}":                           fallbackName,
		"\x1b[31mred":                            fallbackName,
		strings.Repeat("long", 30) + " argument": fallbackName,
	} {
		job, err := ParseStreaming([]string{"-input", "in", "-output", "out", "-mapper", mapper}, New())
		if err != nil {
			t.Errorf("%s: %v", mapper, err)
		} else if job.ShownName() != want || job.Props.Get("mapreduce.job.name") != want {
			t.Errorf("%s: named %q, want %q", mapper, job.ShownName(), want)
		}
	}
}

func TestPublicPropertiesHaveNoSecretsArgumentsOrVariables(t *testing.T) {
	job, err := ParseStreaming([]string{
		"-D", "db.password=HUSH-1", "-D", "note=is ${db.password}", "-D", "mapreduce.map.env=A=HUSH-2", "-D", "mapreduce.reduce.env.B=HUSH-3",
		"-D", "mapreduce.job.end-notification.url=http://hooks.invalid/HUSH-4", "-D", "bobbin.total.order.points=HUSH-5", "-D", "colour=blue",
		"-cmdenv", "C=HUSH-6", "-mapper", "python3 map.py HUSH-7", "-combiner", "K='HUSH 8' x", "-reducer", "cat", "-mapdebug", "debug HUSH-9",
		"-input", "in", "-output", "out",
	}, New())
	if err != nil {
		t.Fatal(err)
	}
	public := job.Props.Public()
	for name, value := range public.All() {
		if strings.Contains(value+public.Unexpanded(name), "HUSH") {
			t.Errorf("%s is %s", name, value)
		}
	}
	for name, want := range map[string]string{
		"colour": "blue", "db.password": redacted, mapper.commandProperty: "map.py+%3Credacted%3E", reducer.commandProperty: "cat",
	} {
		if got := public.Get(name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}
