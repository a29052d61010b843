package namenode

import (
	"io/fs"

	"github.com/colinmarc/hdfs/v2"

	"bobbin/internal/hadoop/acl"
)

// ACL returns the entries that a path has beyond its mode.
func (c *Client) ACL(path string) (entries []acl.Entry, err error) {
	err = c.viaLibrary(func(lib *hdfs.Client) error {
		status, err := lib.GetAclStatus(path)
		if err != nil {
			return err
		}
		for _, e := range status.Entries {
			entries = append(entries, acl.Entry{
				Default: e.Scope == hdfs.AclDefaultScope, Kind: acl.Kind(e.Type), Name: e.Name, Rights: acl.Rights(e.Permissions),
			})
		}
		return nil
	})
	return entries, err
}

// EditACL changes the ACL of a path, and with it the mode.
func (c *Client) EditACL(path string, edit acl.Edit, entries []acl.Entry) error {
	spec := make([]hdfs.AclEntry, len(entries))
	for i, e := range entries {
		spec[i] = hdfs.AclEntry{Type: hdfs.AclEntryType(e.Kind), Name: e.Name, Permissions: fs.FileMode(e.Rights)}
		if e.Default {
			spec[i].Scope = hdfs.AclDefaultScope
		}
	}
	return c.viaLibrary(func(lib *hdfs.Client) error {
		switch edit {
		case acl.Merge:
			return lib.ModifyAclEntries(path, spec)
		case acl.Remove:
			return lib.RemoveAclEntries(path, spec)
		case acl.Replace:
			return lib.SetAcl(path, spec)
		case acl.RemoveDefaults:
			return lib.RemoveDefaultAcl(path)
		}
		return lib.RemoveAcl(path)
	})
}
