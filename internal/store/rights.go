package store

import (
	"fmt"
	"io/fs"

	"bobbin/hdfsio/driver"
)

// Rights say who may use a file or folder.
type Rights struct {
	Mode         fs.FileMode
	Owner, Group string

	acl any
}

// Rights returns those of a file or folder.
func (f *FS) Rights(file driver.Info) (Rights, error) {
	return query(f, "read the ACL of", file.Path, func(at place) (rights Rights, err error) {
		rights = Rights{Mode: file.Mode, Owner: file.Owner, Group: file.Group}
		if acls, ok := at.driver.(driver.ACLs); ok {
			rights.acl, err = acls.ACL(f.ctx, at.real.Name, file)
		}
		return rights, err
	})
}

// SetRights gives a file or folder of the user's the rights of another on its file system. The owner
// changes only if the user may give files away.
func (f *FS) SetRights(file driver.Info, rights Rights) error {
	return f.asOwner("set the rights of", file.Path, func(d driver.Owners, name string) error {
		if file.Group != rights.Group {
			groupMatters := rights.Mode>>3&7 != rights.Mode&7 || rights.acl != nil
			if err := d.Chown(f.ctx, name, "", rights.Group); err != nil && groupMatters {
				return fmt.Errorf("it must belong to the group %s, so run this as one of its members: %w", rights.Group, err)
			}
		}
		if acls, ok := d.(driver.ACLs); ok {
			if err := acls.SetACL(f.ctx, name, file, rights.acl, rights.Mode); err != nil {
				return err
			}
		}
		if file.Mode != rights.Mode || file.HasACL || rights.acl != nil {
			if err := d.Chmod(f.ctx, name, rights.Mode); err != nil {
				return err
			}
		}
		if rights.Owner != "" && file.Owner != rights.Owner {
			_ = d.Chown(f.ctx, name, rights.Owner, "")
		}
		return nil
	})
}
