package conf

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
)

func withSettings(t *testing.T, args ...string) *Config {
	t.Helper()
	job, err := ParseStreaming(append([]string{"-input", "in", "-output", "out"}, args...), New())
	if err != nil {
		t.Fatal(err)
	}
	return job.Props
}

func TestNamesThatLookSecret(t *testing.T) {
	for want, settings := range map[bool]string{
		true: `db.password=x PGPASSWORD=x DB_PASSWORD_PROD=x dbPasswd=x MYSQL_PWD=abc my.api.key=x APIKEY=x apiKey2=x GITHUB_TOKEN=abc authToken=abc
			AWS_SECRET_ACCESS_KEY=x fs.s3a.access.key=x fs.s3a.bucket.b.server-side-encryption.key=x fs.azure.account.key.a.blob.core.windows.net=x
			ssl.keystore.pass=abc DBPASS=abc Pwd=abc AES_KEY=a/b GITHUB_TOKEN_PROD=ghp_16C7e42F292c6912E77 client_secret=x ldap.credential=abc STRIPE_KEY=sk_live_4eC39HqLyjWD fs.gs.auth.service.account.email=x`,
		false: `join.key=user_id KEY=abc DATE_KEY=2024-03-01 PASS=2 PWD=/tmp db.password.file=/etc/pw secretary=ann max.tokens=100 STOP_TOKEN=the bypass=all
			stream.num.map.output.key.fields=2 mapreduce.job.output.key.class=Text bobbin.kerberos.keytab=k use.password=true
			mapreduce.job.credentials.binary=f hadoop.security.key.provider.path=p hadoop.security.token.service.use_ip=x`,
	} {
		for setting := range strings.FieldsSeq(settings) {
			if name, value, _ := strings.Cut(setting, "="); New().secretNames()(name, value) != want {
				t.Errorf("%s is a secret: %v", setting, !want)
			}
		}
	}
}

func TestSecretsAreWithheldShownAndRestored(t *testing.T) {
	t.Setenv("DB_PASSWORD", "HUSH from the shell")
	t.Setenv("PIN", "HUSH")
	for _, args := range [][]string{
		{"-D", "db.password=HUSH", "-D", "note=x${db.password}y"},
		{"-D", "db.password=${from}", "-D", "from=HUSH"},
		{"-D", "db.password=HUSH${user.name}"},
		{"-D", "url=x:${env.DB_PASSWORD}"},
		{"-D", "url=s3n://id:HUSH/more@bucket/a"},
		{"-D", "url=jdbc:postgresql://db/a?user=me&password=HUSH&ssl=true"},
		{"-D", "url=jdbc:oracle:thin:me/HUSH@db:1521:a"},
		{"-D", `jaas=Login required username="me" password="a HUSH";`},
		{"-D", "mapreduce.map.java.opts=-Xmx1g -Djavax.net.ssl.trustStorePassword=HUSH"},
		{"-D", "mapreduce.map.env=A=b,APIKEY=a,b HUSH,C=d"},
		{"-D", "mapred.child.env.APIKEY=HUSH"},
		{"-D", "mapreduce.job.redacted-properties=mapred.job.name", "-D", "mapreduce.job.name=HUSH"},
		{"-D", `hadoop.security.sensitive-config-keys=^(?!public).*\.pin$`, "-D", "a.pin=HUSH"},
		{"-D", "mapreduce.job.redacted-properties=FOO", "-cmdenv", "FOO=HUSH"},
		{"-D", "hadoop.security.sensitive-config-keys=FOO", "-D", "mapreduce.map.env=FOO=HUSH"},
		{"-D", "url=postgres://me@corp.example:HUSH@db/a"},
		{"-D", "a=x?password=$HUSH", "-D", "b=x?password=-HUSH", "-D", "c=password=a,HUSH,user=me"},
		{"-D", "odbc=Server=db;Uid=etl;Pwd=HUSH", "-D", `json={"password":"HUSH!"}`},
		{"-mapper", "load -v -password HUSH-1", "-reducer", "curl -H 'X-Api-Key: HUSH-2'"},
		{"-cmdenv", "PASSWORD=a HUSH", "-cmdenv", "B=c"},
		{"-mapper", "load --password HUSH --fast", "-reducer", "curl -H 'Authorization: Bearer HUSH.123'"},
		{"-mapper", "load 'HUSH from the shell'"},
		{"--secret", "PIN", "-mapper", "load HUSH"},
	} {
		c := withSettings(t, args...)
		path := "ftp://host/in"
		stored, secrets := c.Withhold(&path)
		text, err := json.Marshal(stored)
		if shown := fmt.Sprint(maps.Collect(c.Redacted().All())); err != nil || strings.Contains(string(text)+shown, "HUSH") {
			t.Errorf("%q leaks: %v\n%s\n%s", args, err, text, shown)
		}
		var read Config
		if err := json.Unmarshal(text, &read); err != nil {
			t.Fatal(err)
		}
		if _, err := Resolve(&read); err != nil {
			t.Errorf("%q: the stored job cannot be read: %v", args, err)
		}
		if read.Restore(secrets, &path); !maps.Equal(read.props, c.props) || path != "ftp://host/in" {
			t.Errorf("%q did not come back as it was", args)
		}
	}
}

func TestAWeakPasswordIsNotGivenAwayByWhereItIsHidden(t *testing.T) {
	c := withSettings(t, "-D", "a.password=hadoop", "-D", "b.password=yarn", "-D", "c.password=2", "-D", "mapreduce.framework.name=yarn")
	stored, _ := c.Withhold()
	for name, want := range map[string]string{"a.password": "<secret:a.password>", "c.password": "<secret:c.password>", "mapreduce.job.maps": "2", "mapreduce.framework.name": "yarn"} {
		if got := stored.Get(name); got != want {
			t.Errorf("%s is stored as %q", name, got)
		}
	}
	if got := c.Secrets().Mask("org.apache.hadoop.Text in /user/hadoop/2 says hadoop."); got != "org.apache.hadoop.Text in /user/hadoop/2 says <redacted>." {
		t.Error(got)
	}
}

func TestCodeIsNotTakenForASecret(t *testing.T) {
	c := withSettings(t, "-mapper", `python3 -c "for token in words: print(token)" --password $PW --secret --fast`, "-reducer", "awk 'token=$1' --key=2 /d/token=btc")
	if _, withheld := c.Withhold(); len(withheld) > 0 {
		t.Errorf("%q", withheld)
	}
}

func TestMask(t *testing.T) {
	secrets := withSettings(t, "-D", "a.secret=p&ss \"word\"", "-D", "b.secret=first line\nsecond line", "-D", "c.secret=redacted").Secrets()
	for text, want := range map[string]string{
		`x p&ss "word" p%26ss+%22word%22 p&ss \"word\"`:           "x <redacted> <redacted> <redacted>",
		`p%26ss%20%22word%22 {"u":"http://host","e":"bob@x.com"}`: `<redacted> {"u":"http://host","e":"bob@x.com"}`,
		"only the second line":                                    "only the <redacted>",
		"ftp://me:a@b@host/x and http://h:80/a@b":                 "ftp://me:<redacted>@host/x and http://h:80/a@b",
		"kms://https@host:9600 hdfs://[::1]:8020/a@b":             "kms://https@host:9600 hdfs://[::1]:8020/a@b",
	} {
		if got := secrets.Mask(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	cause := errors.New("bad option --api-key=abc for /data/token=btc")
	if err := secrets.MaskError(cause); err.Error() != "bad option --api-key=<redacted> for /data/token=btc" || !errors.Is(err, cause) {
		t.Error(err)
	}
}

func TestManyOptionsOfOneKindCostNoMoreEachThanFew(t *testing.T) {
	allocations := func(n int) float64 {
		var args []string
		for i := range n {
			args = append(args, "-input", fmt.Sprint(i), "-cacheFile", fmt.Sprint(i))
		}
		return testing.AllocsPerRun(1, func() { withSettings(t, args...) })
	}
	if few, many := allocations(200), allocations(2000); many > 15*few {
		t.Errorf("%v allocations for 200 and %v for 2000", few, many)
	}
}
