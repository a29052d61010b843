//go:build integration

package integration

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math/rand/v2"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/store"
	"bobbin/internal/store/object"
	"bobbin/internal/store/object/gcs"
	"bobbin/internal/store/object/objecttest"
	"bobbin/internal/store/object/s3"
	"bobbin/internal/store/storetest"
)

func eachStore(t *testing.T, test func(t *testing.T, s testStore)) {
	for _, name := range storeNames {
		t.Run(name, func(t *testing.T) {
			t.Parallel() // SeaweedFS mostly waits for its locks
			test(t, useStore(t, name))
		})
	}
}

func (s testStore) config() *conf.Config {
	cfg := conf.New()
	for _, property := range s.Properties() {
		name, value, _ := strings.Cut(property, "=")
		cfg.Set(name, value, "the test")
	}
	return cfg
}

// folder is a fresh one, reached in this process.
func (s testStore) folder(t testing.TB) storetest.Folder {
	return storetest.Folder{T: t, FS: store.New(t.Context(), s.config(), nil), Dir: s.Dir(t)}
}

func (s testStore) proxied(t testing.TB) (testStore, *objecttest.Proxy) {
	proxy := objecttest.NewProxy(t, s.Endpoint)
	if s.Name == "gcs" {
		proxy.EnforceCompose()
	}
	return s.Via(proxy.URL), proxy
}

// sdk reaches an S3 server without bobbin's code.
func (s testStore) sdk() *awss3.Client {
	return awss3.New(awss3.Options{
		BaseEndpoint: &s.Endpoint, Region: "us-east-1", UsePathStyle: true, Credentials: credentials.NewStaticCredentialsProvider(s.AccessKey, s.SecretKey, ""),
	})
}

// holdings are all the keys below dir, by their names there, and then its pending uploads.
func (s testStore) holdings(t testing.TB, dir string) (names []string) {
	t.Helper()
	open, p := s3.Open, fspath.Parse(dir)
	if s.Name == "gcs" {
		open = gcs.Open
	}
	prefix := p.Name[1:] + "/"
	bucket, _, err := open(t.Context(), s.config(), store.New(t.Context(), s.config(), nil).Password, p)
	if err != nil {
		t.Fatal(err)
	}
	page, err := bucket.List(t.Context(), object.Query{Prefix: prefix, Deep: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, o := range page.Objects {
		names = append(names, o.Key[len(prefix):])
	}
	if slices.Sort(names); s.Name == "gcs" {
		return names
	}
	pending, err := s.sdk().ListMultipartUploads(t.Context(), &awss3.ListMultipartUploadsInput{Bucket: &s.Bucket}) // MinIO takes no folder
	if err != nil {
		t.Fatal(err)
	}
	for _, upload := range pending.Uploads {
		if name, below := strings.CutPrefix(aws.ToString(upload.Key), prefix); below {
			names = append(names, "pending "+name)
		}
	}
	return names
}

// partsIn reads the files of an output, _SUCCESS too.
func partsIn(f storetest.Folder, output string) map[string]string {
	f.T.Helper()
	entries, err := f.FS.List(f.Path(output))
	f.Want(err, nil)
	parts := map[string]string{}
	for _, entry := range slices.DeleteFunc(entries, hdfsio.IsChecksumFile) {
		file, err := f.FS.Open(entry.Path)
		f.Want(err, nil)
		data, err := io.ReadAll(file)
		f.Want(cmp.Or(err, file.Close()), nil)
		parts[hdfsio.Base(entry.Path)] = string(data)
	}
	return parts
}

func TestOracleStoresKeepTheContract(t *testing.T) {
	eachStore(t, func(t *testing.T, s testStore) {
		if s.Name == "gcs" {
			s, _ = s.proxied(t)
		}
		f := s.folder(t)
		storetest.Run(t, f.FS, f.Dir)
		f.Want(f.FS.RemoveAll(f.Dir), nil)
		if left := s.holdings(t, f.Dir); len(left) > 0 {
			t.Errorf("%q is left", left)
		}
	})
}

func isCopy(r objecttest.Request) bool {
	return r.Header.Get("X-Amz-Copy-Source") != "" || strings.Contains(r.Path, "/rewriteTo/") || strings.Contains(r.Path, "/copyTo/")
}

func isCompletion(r objecttest.Request) bool {
	return r.Method == http.MethodPost && (r.Query.Has("uploadId") || strings.HasSuffix(r.Path, "/compose"))
}

// spoilOneIn gives some of all requests a fault that passes.
func (s testStore) spoilOneIn(n int) objecttest.Rule {
	faults := []objecttest.Fault{objecttest.Reset, objecttest.LoseReply, objecttest.ResetBody(100), objecttest.Slow(100 * time.Millisecond)}
	if s.Name == "gcs" {
		faults = append(faults, objecttest.GCSError(429, "rateLimitExceeded"), objecttest.After(objecttest.GCSError(503, "backendError")))
	} else {
		faults = append(faults, objecttest.S3Error(503, "SlowDown"), objecttest.After(objecttest.S3Error(500, "InternalError")))
	}
	random, completions := rand.New(rand.NewPCG(1, 2)), 0
	return func(r objecttest.Request) objecttest.Fault {
		if isCompletion(r) {
			if completions++; completions == 1 && s.Name != "gcs" {
				return objecttest.S3Error(200, "InternalError")
			} else if completions <= 3 {
				return objecttest.LoseReply
			}
		}
		if random.IntN(n) > 0 {
			return nil
		}
		return faults[random.IntN(len(faults))]
	}
}

var quickRetries = []string{"-D", "fs.s3a.retry.interval=5ms", "-D", "fs.s3a.retry.throttle.interval=5ms"}

func TestOracleLocalJobsOnStores(t *testing.T) {
	text := randomWords(1, 12<<20)
	eachStore(t, func(t *testing.T, direct testStore) {
		f := direct.folder(t)
		f.Put("in/a", []byte(text))
		s, proxy := direct.proxied(t)
		job := func(output, mapper string, more ...string) outcome {
			return localBobbin(t, slices.Concat([]string{"streaming"}, s.Options(quickRetries...), more,
				[]string{"-input", f.Path("in"), "-output", f.Path(output), "-mapper", mapper, "-numReduceTasks", "0"})...)
		}
		t.Run("through faults", func(t *testing.T) {
			f.T = t
			proxy.Inject(s.spoilOneIn(8))
			job("out", "cat").OK(t)
			proxy.Inject(nil)
			if want := strings.ReplaceAll(text, "\n", "\t\n"); !maps.Equal(partsIn(f, "out"), map[string]string{"_SUCCESS": "", "part-00000": want}) {
				t.Error("the output is wrong")
			}
			if held := direct.holdings(t, f.Path("out")); !slices.Equal(held, []string{"_SUCCESS", "part-00000"}) || proxy.Count(isCopy) > 0 {
				t.Errorf("the output holds %q, after %d copies", held, proxy.Count(isCopy))
			}
		})
		t.Run("a failed job leaves nothing", func(t *testing.T) {
			// The first map is accepted, and its upload is pending, when the last fails.
			mapper := `sh -c 'cat; test $mapreduce_task_partition != 2'`
			out := job("failed", mapper, "-D", "mapreduce.job.maps=3", "-D", "mapreduce.local.map.tasks.maximum=1")
			if left := direct.holdings(t, f.Path("failed")); out.Status != 1 || len(left) > 0 || proxy.Count(isCompletion) == 0 {
				t.Errorf("%q is left after %v", left, out)
			}
			if entries, err := f.FS.List(f.Dir); err != nil || len(entries) != 2 {
				t.Errorf("the folder has %+v, %v", entries, err)
			}
		})
		t.Run("bad records", func(t *testing.T) {
			f.T = t
			f.Put("few", []byte("a\nbad\nc\n"))
			localBobbin(t, slices.Concat([]string{"streaming"}, s.Options(), []string{"-D", "bobbin.bad.records.max=1", "-D", "mapreduce.job.maps=1",
				"-input", f.Path("few"), "-output", f.Path("sifted"), "-mapper", "perl -pe 'die if /bad/'", "-numReduceTasks", "0"})...).OK(t)
			if held := direct.holdings(t, f.Path("sifted")); !slices.Equal(held, []string{"_SUCCESS", "_rejected/map-00000.jsonl", "part-00000"}) {
				t.Errorf("the output holds %q", held)
			}
		})
		t.Run("names that two tasks write", func(t *testing.T) {
			job("same", "tail -n 1", "-D", "mapreduce.job.maps=2", "-D", "mapred.outputformat.numOfTrailingLegs=1",
				"-outputformat", "org.apache.hadoop.mapred.lib.MultipleTextOutputFormat").OK(t)
			if held := direct.holdings(t, f.Path("same")); len(held) != 3 {
				t.Errorf("the output holds %q", held)
			}
		})
		f.T = t
		f.Want(f.FS.RemoveAll(f.Dir), nil)
	})
}

// MinIO forgets an upload's parts just before it makes the object, and stops there if its client has gone.
// Replacing a part gets the same answer from it every time.
func TestOracleUploadThatHasLostAPart(t *testing.T) {
	direct := useStore(t, "minio")
	f := direct.folder(t)
	f.Put("in", []byte("a\n"))
	s, proxy := direct.proxied(t)
	spoilNext := func() {
		proxy.Inject(objecttest.First(1, isCompletion, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
			_, err := direct.sdk().UploadPart(r.Context(), &awss3.UploadPartInput{
				Bucket: &s.Bucket, Key: new(strings.TrimPrefix(r.URL.Path, "/"+s.Bucket+"/")), UploadId: new(r.URL.Query().Get("uploadId")),
				PartNumber: new(int32(1)), Body: strings.NewReader("other"),
			})
			if err != nil {
				t.Error(err)
			}
			store.ServeHTTP(w, r)
		}))
	}

	spoilNext()
	out := localBobbin(t, slices.Concat([]string{"streaming"}, s.Options("-input", f.Path("in"), "-output", f.Path("out"), "-mapper", "cat"))...)
	wantSaid(t, out, `the store has lost the upload of \S+/out/part-00000.*run the job again`)
	if left := direct.holdings(t, f.Path("out")); out.Status != 1 || len(left) > 0 || strings.Contains(out.Stderr, "unknown") {
		t.Errorf("%q is left after %v", left, out)
	}

	// A copy still has its source, so the next try can begin another upload.
	spoilNext()
	files := s.folder(t).FS
	if err := files.Promote(f.Path("in"), f.Path("copy")); err == nil || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the spoiled copy gave %v", err)
	}
	f.Want(files.Promote(f.Path("in"), f.Path("copy")), nil)
	f.Holds("copy", []byte("a\n"))
	f.Want(f.FS.RemoveAll(f.Dir), nil)
}

func TestOracleStoresSayWhatIsWrong(t *testing.T) {
	minio, google := useStore(t, "minio"), useStore(t, "gcs")
	refusing := func(s testStore, fault objecttest.Fault) testStore {
		s, proxy := s.proxied(t)
		proxy.Inject(func(objecttest.Request) objecttest.Fault { return fault })
		return s
	}
	absent, wrongKey := minio, minio
	absent.Bucket, absent.Root, wrongKey.SecretKey = "no-such-bucket", "s3a://no-such-bucket", "not-the-secret"
	noGoogle := google
	noGoogle.Root = "gs://no-such-bucket"
	for _, c := range []struct {
		testStore
		want string
	}{
		{absent, `bucket.*no-such-bucket|no-such-bucket.*bucket`},
		{wrongKey, `secret`},
		{refusing(minio, objecttest.S3Error(403, "AccessDenied")), `denied`},
		{refusing(minio, objecttest.S3Error(301, "PermanentRedirect")), `region`},
		{refusing(minio, objecttest.S3Error(400, "ExpiredToken")), `expired`},
		{noGoogle, `bucket.*no-such-bucket|no-such-bucket.*bucket`},
		{refusing(google, objecttest.GCSError(403, "forbidden")), `denie[sd]`},
	} {
		path := c.Root + "/in"
		job := localBobbin(t, append([]string{"streaming"}, c.Options("-input", path, "-output", t.TempDir()+"/out", "-mapper", "cat")...)...)
		doctor := localBobbin(t, append([]string{"doctor"}, c.Options(path)...)...)
		line := regexp.MustCompile(`(?m)^failed +stores +(.*)$`).FindString(doctor.Stdout)
		for _, said := range []string{job.Stderr, line + "\n"} {
			if !regexp.MustCompile(`(?i)\A.*(`+c.want+`).*\n(Streaming Command Failed!\n)?\z`).MatchString(said) || strings.Contains(said, "not-the-secret") || job.Status == 0 || doctor.Status == 0 {
				t.Errorf("want one line with /%s/:\n%v\n%v", c.want, job, doctor)
			}
		}
	}
}

// The commands of `fs` are run on one store by both, each in its own tree, which is at @H.
const bucketCommands = `-mkdir @H/a/b
-mkdir -p @H/a/b
-mkdir @H/a/b
-put @L/one @H/a/b
-put @L/one @H/a/b
-put -f @L/two @H/a/b/one
-put @L/one @H/no/where
-put - @H/new/stdin
-put @L/tree @H/tree
-mkdir -p @H/a/b/one/below
-touchz @H/a/empty
-touchz @H/a/empty
-touch @H/a/touched
-chmod -R 750 @H/a
-setrep 2 @H/a/empty
-ls @H @H/a/b/one
-ls -R @H
-cat @H/a/b/o* @H/new/stdin
-tail @H/a/b/one
-test -d @H/a/b
-test -r @H/a/b/one
-test -e @H/absent
-stat %F,%b,%o,%r,%n @H/a/b/one
-du @H
-du -s @H
-count -q @H
-checksum @H/a/b/one
-find @H -name l*
-cp @H/tree @H/copy
-mv @H/a/b/one @H/a/moved
-ls @H/a/b
-mv @H/a/moved @H/a/empty
-mv @H/tree @H/a
-mv @H/a @H/a/b
-rmdir @H/a
-rmdir @H/a/b
-rm @H/new/stdin
-rm @H/copy
-rm -r @H/copy
-ls -R @H
-get @H/a @L/got
-getmerge @H/a @L/merged
-cat file://@L/merged file://@L/got/tree/inner/leaf`

// gist leaves out an error's words, and the order of lines, since S3A lists files before folders.
func gist(outcome string) []string {
	printed, errors, _ := strings.Cut(outcome, "[stderr]\n")
	return append(slices.Sorted(strings.Lines(printed)), fmt.Sprint(strings.Count(errors, "\n"), " error(s)"))
}

func TestOracleFsShellInABucket(t *testing.T) {
	s := useStore(t, "minio")
	f, local := s.folder(t), t.TempDir()
	trees := map[string]shellTree{}
	for _, name := range []string{"java", "ours"} {
		l := storetest.Folder{T: t, FS: f.FS, Dir: "file:" + local + "/" + name}
		for _, file := range []string{"one", "two", "tree/inner/leaf"} {
			l.Put(file, []byte(file+"\n"))
		}
		f.Want(l.FS.Mkdir(l.Path("tree/void"), 0), nil)
		trees[name] = shellTree{strings.NewReplacer("@H", f.Path(name), "@L", hdfsio.LocalPath(l.Dir))}
	}
	commands := strings.Split(bucketCommands, "\n")
	for i := range commands {
		commands[i] = fmt.Sprint(strings.Join(s.Options(), " "), " ", commands[i])
	}
	for i, want := range runInOneJVM(t, &testCluster{Env: localEnv()}, trees["java"], commands, "--local") {
		out := invocation{Env: localEnv(), Stdin: shellStdin}.Run(t, bobbinBinary(t), append([]string{"fs"}, trees["ours"].args(commands[i])...)...)
		stderr := regexp.MustCompile(`.*: warning: .*\n`).ReplaceAllString(out.Stderr, "")
		if got := comparableOutcome(out.Status, out.Stdout, stderr); !slices.Equal(gist(got), gist(want)) {
			t.Errorf("%s\n--- bobbin: %s\n--- Hadoop: %s", strings.Split(bucketCommands, "\n")[i], got, want)
		}
	}
	f.Want(f.FS.RemoveAll(f.Dir), nil)
}
