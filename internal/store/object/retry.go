package object

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"time"
)

const (
	// longestPause keeps a request from sleeping through the end of a spell of throttling.
	longestPause = 20 * time.Second
	// completionGrace is how long an interrupt waits for a completion, which if cut off can end in ErrPartLost.
	completionGrace = 2 * time.Second
)

// retry repeats a request while its errors are Passing.
func (s Settings) retry(ctx context.Context, request func() error) error {
	pause := s.Pause
	for tries := 1; ; tries++ {
		err := request()
		switch {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case !IsPassing(err):
			return err
		case tries > s.Retries:
			return fmt.Errorf("%v (tried %d times)", err, tries) //nolint:errorlint // no longer Passing, and its effect is unknown
		case pause > 0:
			select {
			case <-time.After(pause/2 + rand.N(pause)): // tasks that were throttled together come back apart
			case <-ctx.Done():
			}
			pause = min(2*pause, longestPause)
		}
	}
}

func retried[T any](ctx context.Context, s Settings, request func() (T, error)) (result T, err error) {
	err = s.retry(ctx, func() (err error) { result, err = request(); return err })
	return result, err
}

// patient is a Bucket that repeats its requests. Get and Begin are left to their callers, for whom
// each is one step of several.
type patient struct {
	Bucket
	Settings
}

func (p patient) Head(ctx context.Context, key string) (Object, error) {
	return retried(ctx, p.Settings, func() (Object, error) { return p.Bucket.Head(ctx, key) })
}

func (p patient) List(ctx context.Context, q Query) (Page, error) {
	return retried(ctx, p.Settings, func() (Page, error) { return p.Bucket.List(ctx, q) })
}

// Put knows its own object, when a try whose reply was lost has taken the key.
func (p patient) Put(ctx context.Context, key string, data []byte, w Write) error {
	tries := 0
	err := p.retry(ctx, func() error { tries++; return p.Bucket.Put(ctx, key, data, w) })
	if tries > 1 && errors.Is(err, fs.ErrExist) {
		return p.unlessStamped(ctx, key, w.Stamp, err)
	}
	return err
}

// Complete succeeds if the upload is complete, whoever made it so. A service answers a second request
// in any of several ways.
func (p patient) Complete(ctx context.Context, u Upload, once bool) error {
	err := p.retry(ctx, func() error { return p.completeWithGrace(ctx, u, once) })
	if absent(err) || errors.Is(err, fs.ErrExist) || errors.Is(err, ErrPartLost) {
		return p.unlessStamped(ctx, u.Key, u.Stamp, err)
	}
	return err
}

func (p patient) completeWithGrace(ctx context.Context, u Upload, once bool) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	graced, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(completionGrace, cancel) })()
	return p.Bucket.Complete(graced, u, once)
}

// unlessStamped returns nil for an object with the stamp, and fs.ErrExist for any other.
func (p patient) unlessStamped(ctx context.Context, key, stamp string, refusal error) error {
	switch o, err := p.Head(ctx, key); {
	case absent(err):
		return refusal
	case err != nil || o.Stamp == stamp:
		return err
	}
	return fs.ErrExist
}

func (p patient) Delete(ctx context.Context, keys []string) error {
	return p.retry(ctx, func() error { return p.Bucket.Delete(ctx, keys) })
}

func (p patient) PutPart(ctx context.Context, u Upload, number int, data []byte) (Part, error) {
	return retried(ctx, p.Settings, func() (Part, error) { return p.Bucket.PutPart(ctx, u, number, data) })
}

func (p patient) CopyPart(ctx context.Context, u Upload, number int, from Object, offset, length int64) (Part, error) {
	return retried(ctx, p.Settings, func() (Part, error) { return p.Bucket.CopyPart(ctx, u, number, from, offset, length) })
}

func (p patient) Abort(ctx context.Context, u Upload) error {
	return p.retry(ctx, func() error { return p.Bucket.Abort(ctx, u) })
}

func (p patient) Unused(ctx context.Context, key string) ([]string, error) {
	return retried(ctx, p.Settings, func() ([]string, error) { return p.Bucket.Unused(ctx, key) })
}
