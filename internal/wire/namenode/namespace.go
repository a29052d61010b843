package namenode

import (
	"errors"
	"io/fs"
	"syscall"
	"time"

	"github.com/colinmarc/hdfs/v2"

	"bobbin/internal/wire/hdfspb"
	"bobbin/internal/wire/ipc"
)

// Perm is a mode in HDFS's bits, where sticky is 01000.
type Perm struct {
	Bits uint32
	// Umask is taken off Bits, unless the parent's default ACL overrides it.
	Umask uint32
}

func (p Perm) encode() (masked, unmasked *hdfspb.Permission) {
	return &hdfspb.Permission{Bits: new(p.Bits &^ p.Umask)}, &hdfspb.Permission{Bits: &p.Bits}
}

// Stat describes a path.
func (c *Client) Stat(path string) (Status, error) {
	raw, err := c.status(path)
	return newStatus(raw), err
}

func (c *Client) status(path string) (*hdfspb.Status, error) {
	var reply hdfspb.StatusReply
	err := c.call("getFileInfo", &hdfspb.PathRequest{Path: &path}, &reply)
	if err == nil && reply.Status == nil || errors.Is(err, syscall.ENOTDIR) {
		return nil, fs.ErrNotExist
	}
	return reply.Status, err
}

// List describes the entries of a folder, a page of them with each call.
func (c *Client) List(dir string, located bool) ([]Status, error) {
	var entries []Status
	for after := []byte{}; ; {
		var reply hdfspb.ListReply
		if err := c.call("getListing", &hdfspb.ListRequest{Path: &dir, After: after, Located: &located}, &reply); err != nil {
			return nil, err
		}
		if reply.Page == nil {
			return nil, fs.ErrNotExist
		}
		for _, raw := range reply.Page.Entries {
			if after = raw.GetName(); len(after) == 0 {
				return nil, syscall.ENOTDIR // a file lists as itself, without a name
			}
			entries = append(entries, newStatus(raw))
		}
		if reply.Page.GetRemaining() == 0 || len(reply.Page.Entries) == 0 {
			return entries, nil
		}
	}
}

// Blocks says where the first size bytes of a file are, and whether a writer has it open.
func (c *Client) Blocks(path string, size int64) (blocks []Block, beingWritten bool, err error) {
	layout, err := c.layout(path, 0, size)
	return newBlocks(layout), layout.GetBeingWritten(), err
}

func (c *Client) layout(path string, offset, length int64) (*hdfspb.Layout, error) {
	var reply hdfspb.LayoutReply
	err := c.call("getBlockLocations", &hdfspb.LayoutRequest{Path: &path, Offset: &offset, Length: &length}, &reply)
	if err == nil && reply.Layout == nil {
		err = fs.ErrNotExist
	}
	return reply.Layout, err
}

// Mkdir makes a folder. One that exists is no error.
func (c *Client) Mkdir(path string, perm Perm, parents bool) error {
	request := &hdfspb.MkdirRequest{Path: &path, Parents: &parents}
	request.Masked, request.Unmasked = perm.encode()
	return c.call("mkdirs", request, &hdfspb.Outcome{})
}

// Rename moves from to exactly the name to.
func (c *Client) Rename(from, to string, overwrite bool) error {
	err := c.call("rename2", &hdfspb.RenameRequest{From: &from, To: &to, Overwrite: &overwrite}, &hdfspb.Empty{})
	// A file in the way of a folder, or the reverse, is a plain IOException.
	if !overwrite && ipc.IsRemote(err, "IOException") {
		if _, statErr := c.status(to); statErr == nil {
			return fs.ErrExist
		}
	}
	return err
}

// Remove deletes a file or an empty folder, or else a tree if it is there.
func (c *Client) Remove(path string, recursive bool) error {
	return c.viaLibrary(func(lib *hdfs.Client) error {
		if recursive {
			return lib.RemoveAll(path)
		}
		return lib.Remove(path)
	})
}

// SetTimes sets times to the millisecond. A zero time is left as it is.
func (c *Client) SetTimes(path string, modified, accessed time.Time) error {
	encode := func(t time.Time) *int64 {
		if t.IsZero() {
			return new(int64(-1))
		}
		return new(t.UnixMilli())
	}
	return c.call("setTimes", &hdfspb.TimesRequest{Path: &path, Modified: encode(modified), Accessed: encode(accessed)}, &hdfspb.Empty{})
}

// Chmod sets the mode, in HDFS's bits.
func (c *Client) Chmod(path string, bits uint32) error {
	return c.viaLibrary(func(lib *hdfs.Client) error { return lib.Chmod(path, fs.FileMode(bits)) })
}

// Chown sets the owner and group. An empty name is left as it is.
func (c *Client) Chown(path, owner, group string) error {
	return c.viaLibrary(func(lib *hdfs.Client) error { return lib.Chown(path, owner, group) })
}

// SetReplication returns at once. The NameNode makes what copies it can afterwards.
func (c *Client) SetReplication(path string, copies int) error {
	return c.viaLibrary(func(lib *hdfs.Client) error { return lib.SetReplication(path, uint16(copies)) })
}

// Access returns nil if the user has the permission bits, such as 4 to read.
func (c *Client) Access(path string, bits uint32) error {
	return c.call("checkAccess", &hdfspb.AccessRequest{Path: &path, Bits: &bits}, &hdfspb.Empty{})
}

// InSafeMode asks the active NameNode, which any user may.
func (c *Client) InSafeMode() (bool, error) {
	const get = 3
	var reply hdfspb.SafeModeReply
	err := c.call("setSafeMode", &hdfspb.SafeModeRequest{Action: new(int32(get)), AskActive: new(true)}, &reply)
	return reply.GetOn(), err
}

// Summary totals a tree. A quota that is not set is -1.
type Summary struct {
	Folders, Files, Bytes int64
	Consumed              int64 // bytes, counting every replica
	Quota, SpaceQuota     int64
}

// Summary totals the tree at path.
func (c *Client) Summary(path string) (total Summary, err error) {
	err = c.viaLibrary(func(lib *hdfs.Client) error {
		s, err := lib.GetContentSummary(path)
		if err == nil {
			total = Summary{
				Folders: int64(s.DirectoryCount()), Files: int64(s.FileCount()), Bytes: s.Size(),
				Consumed: s.SizeAfterReplication(), Quota: int64(s.NameQuota()), SpaceQuota: s.SpaceQuota(),
			}
		}
		return err
	})
	return total, err
}

// Space says how many bytes the DataNodes can hold, how many HDFS uses, and how many are left.
func (c *Client) Space() (size, used, free int64, err error) {
	err = c.viaLibrary(func(lib *hdfs.Client) error {
		stats, err := lib.StatFs()
		size, used, free = int64(stats.Capacity), int64(stats.Used), int64(stats.Remaining)
		return err
	})
	return size, used, free, err
}
