package object

import (
	"context"
	"errors"
	"io"
	"time"
)

// Bucket is one bucket of a service, a request at a time. It repeats nothing: [Driver] does, for errors
// that are [Passing]. Errors match fs.ErrNotExist for an absent key or upload, but not for an absent
// bucket; fs.ErrExist for a write with once; and fs.ErrPermission. Each is one line that names the cause
// and the remedy, and holds no secret.
type Bucket interface {
	Head(ctx context.Context, key string) (Object, error)
	List(ctx context.Context, q Query) (Page, error)
	// Get reads a range, of one byte or more, of the version that of has, or fails with ErrChanged.
	// With no Version it reads the whole of what the key holds now.
	Get(ctx context.Context, of Object, offset, length int64) (io.ReadCloser, error)
	Put(ctx context.Context, key string, data []byte, w Write) error
	// Delete takes up to MaxDelete keys. One that is absent is no error.
	Delete(ctx context.Context, keys []string) error

	// Begin returns the ID of a new upload, which has none yet.
	Begin(ctx context.Context, u Upload) (id string, err error)
	// PutPart stores a part, counted from 1. Only the last may be under 5 MiB, and it may be empty.
	PutPart(ctx context.Context, u Upload, number int, data []byte) (Part, error)
	// CopyPart makes a part of a range of one version of an object, inside the service. The range is the
	// whole object unless that exceeds Settings.MaxCopy.
	CopyPart(ctx context.Context, u Upload, number int, from Object, offset, length int64) (Part, error)
	// Complete makes the object of u.Parts, and moves no data. Any process may call it, and several at once.
	Complete(ctx context.Context, u Upload, once bool) error
	// Abort drops an upload and its parts. One that is complete or absent is no error, and its object stays.
	Abort(ctx context.Context, u Upload) error
	// Unused returns the IDs of the uploads to exactly this key that have no part.
	Unused(ctx context.Context, key string) ([]string, error)
}

// MaxDelete is what S3 takes in one request.
const MaxDelete = 1000

// Object describes what a key holds.
type Object struct {
	Key      string
	Size     int64
	Modified time.Time // the same from Head as from List
	Tag      string    // likewise, and changes with the content: the ETag, or the generation
	Version  string    // from Head: what Get pins a read to
	Stamp    string    // from Head: that of the Write or Upload that made it
}

// Write says how to make an object.
type Write struct {
	Once  bool   // refuse a key that is taken
	Stamp string // kept with the object, unless empty
}

// Query asks for one page of the keys that start with Prefix.
type Query struct {
	Prefix string
	Deep   bool   // every key; otherwise those with a further slash are grouped into Folders
	Limit  int    // 0 is the service's largest page
	Next   string // of the page before
}

// Page is part of a listing, in any order. It may be empty and yet not the last.
type Page struct {
	Objects []Object
	Folders []string // whole prefixes, each ending in a slash
	Next    string   // "" on the last
	Husks   bool     // Folders may name some whose last key has gone
}

// Upload is an object that is sent in parts, and that nobody sees until it is complete.
type Upload struct {
	Key   string `json:"key"`
	Stamp string `json:"stamp"`
	// Scratch starts the keys of the parts, for a service that has no other place for them.
	Scratch string `json:"scratch"`
	ID      string `json:"id,omitempty"`
	Parts   []Part `json:"parts,omitempty"`
}

// Part is what Complete needs to know of one.
type Part struct {
	Tag      string `json:"tag"`
	Checksum string `json:"checksum,omitempty"`
}

// ErrChanged says that the version being read is gone.
var ErrChanged = errors.New("the object was replaced or removed while it was being read; keep writers away from a job's input")

// ErrPartLost says that an upload can never be completed. MinIO forgets the parts just before it makes the
// object, and stops there if its client has gone.
var ErrPartLost = errors.New("the store has lost a part of the upload, as MinIO can when a connection breaks; try again")

// Passing marks an error that the same request may not meet again: throttling, a server's fault, a
// broken connection, a conflict of two conditional writes.
func Passing(err error) error { return passingError{err} }

type passingError struct{ error }

func (e passingError) Unwrap() error { return e.error }

// IsPassing reports whether err was marked by Passing.
func IsPassing(err error) bool { return errors.As(err, new(passingError)) }
