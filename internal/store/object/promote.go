package object

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"bobbin/hdfsio/driver"
)

// Promote completes a pending file. Any other is copied inside the store, by an upload whose notes are
// beside the source, so that removing that folder stops it.
func (d *Driver) Promote(ctx context.Context, from, to string) error {
	key := pendingNoteOf(keyOf(from))
	n, err := d.readNote(ctx, key)
	switch {
	case absent(err):
		return d.copy(ctx, from, to)
	case err != nil:
		return err
	case n.Key != keyOf(to):
		return fmt.Errorf("it was uploaded to %s/%s, and can have no other name", d.root, n.Key)
	}
	if err := d.bucket.Complete(ctx, n.Upload, true); errors.Is(err, fs.ErrExist) {
		return driver.ErrTaken
	} else if errors.Is(err, ErrPartLost) {
		return driver.ErrLost
	} else if err != nil {
		return err
	}
	if d.bucket.Abort(ctx, n.Upload) == nil { // which drops parts that are objects
		_ = d.bucket.Delete(ctx, []string{key})
	}
	return nil
}

func (d *Driver) copy(ctx context.Context, from, to string) error {
	source, err := d.head(ctx, from)
	if err != nil {
		return err
	}
	if err := d.free(ctx, to); err != nil {
		return err
	}
	u := Upload{Key: keyOf(to)}
	defer d.release(ctx, &u)
	if err := d.begin(ctx, &u, source.Key); err != nil {
		return err
	}
	step := max(source.Size, 1)
	if d.settings.MaxCopy > 0 {
		step = min(step, d.settings.MaxCopy)
	}
	parts := make([]Part, max(1, (source.Size+step-1)/step))
	err = d.each(ctx, len(parts), func(ctx context.Context, i int) (err error) {
		if offset := int64(i) * step; source.Size > 0 {
			parts[i], err = d.bucket.CopyPart(ctx, u, i+1, source, offset, min(step, source.Size-offset))
		} else if parts[i], err = d.bucket.PutPart(ctx, u, 1, nil); err == nil {
			_, err = d.bucket.Head(ctx, source.Key) // it too must outlast the notes' making
		}
		return err
	})
	if errors.Is(err, ErrChanged) {
		return fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	} else if err != nil {
		return err
	}
	u.Parts = parts
	return d.bucket.Complete(ctx, u, true)
}
