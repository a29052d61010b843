package doctor

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"bobbin/conf"
	"bobbin/hdfsio"
	"bobbin/internal/hadoop/fspath"
	"bobbin/internal/sys/lazy"
)

// storeTimeout cuts short the retries of a store that does not answer.
const storeTimeout = 30 * time.Second

// bucketSetting finds a bucket, whose name may have dots, by the settings that lead to one.
var bucketSetting = lazy.Pattern{Text: `^fs\.s3a\.bucket\.(.+?)\.(endpoint|access\.key|aws\.credentials\.provider|assumed\.role\.arn)`}

// stores tries the paths that the user has named, and the buckets that the settings do. It writes nothing.
func (d *doctor) stores(ctx context.Context) (string, error) {
	needed, mentioned := slices.Clone(d.paths), []string{}
	for _, name := range []string{"fs.defaultFS", "yarn.app.mapreduce.am.staging-dir"} {
		if path := d.Props.Get(name); fspath.Parse(path).InBucket() {
			needed = append(needed, path)
		}
	}
	for name := range d.Props.All() {
		if match := bucketSetting.Get().FindStringSubmatch(name); match != nil && d.Props.FromSite(name) {
			mentioned = append(mentioned, "s3a://"+match[1]+"/")
		} else if match != nil && len(d.paths) == 0 {
			needed = append(needed, "s3a://"+match[1]+"/")
		}
	}
	needed = slices.Compact(needed)
	for _, path := range needed {
		d.tryStore(ctx, path, Failed)
	}
	for _, path := range slices.Compact(mentioned) {
		// Behind a gateway, the site's endpoints are for its own network.
		if len(d.paths) == 0 && !slices.Contains(needed, path) && !d.Props.ViaGateway() {
			d.tryStore(ctx, path, Warning) // it may be for other users
		}
	}
	return "", nil
}

func (d *doctor) tryStore(ctx context.Context, path string, bad Verdict) {
	ctx, cancel := context.WithTimeoutCause(ctx, storeTimeout, fmt.Errorf("no answer in %v: check the store's endpoint, and any proxy", storeTimeout))
	defer cancel()
	files := d.FS.With(ctx)
	info, err := files.Stat(path)
	if err == nil && !info.Dir {
		var file hdfsio.File
		if file, err = files.Open(path); err == nil {
			_, err = file.ReadAt(make([]byte, min(1, info.Size)), 0)
			_ = file.Close()
		}
	}
	if err == nil {
		_, err = files.CheckKeys(path)
	}
	switch java, needsJava := errors.AsType[*conf.NeedsJavaError](err); {
	case needsJava:
		d.note(Warning, fmt.Sprintf("every job with a path in %s goes to Java: %s", path, java.Reason))
	case errors.Is(err, fs.ErrNotExist):
		d.note(OK, "there is nothing at "+path+", and its store answers")
	case err != nil:
		d.note(bad, err.Error())
	default:
		d.note(OK, info.Path+" answers")
	}
}

// keyServer only warns, since a job that touches no encryption zone runs without.
func (d *doctor) keyServer(ctx context.Context) (string, error) {
	provider, err := d.FS.With(ctx).CheckKeyServer("/")
	switch {
	case errors.As(err, new(*conf.NeedsJavaError)) && provider == "":
	case err != nil:
		d.note(Warning, "no job can use an encryption zone: "+err.Error())
	case provider != "":
		return provider + " answers", nil
	}
	return "", nil
}
